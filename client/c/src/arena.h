/* The rank's view of its slots in the agent's pool, and the copies between them and the protected regions. */
#ifndef BELAY_ARENA_H
#define BELAY_ARENA_H

#include "frame.h"
#include "regions.h"

#include <sys/types.h>

/* How many arenas stay mapped for copying in: a job's own, and those of its last ranks on this node. */
enum { ARENA_SOURCES = 4 };

struct arena {
    char *base;
    size_t bytes;
    ino_t file;
};

/* These return 0 or -errno. */
int arena_map(struct arena *, int descriptor);
int arena_copy_out(const struct arena *, const struct regions *, struct frame *plan);
int arena_copy_in(struct arena sources[ARENA_SOURCES], const struct regions *, struct frame *plan);
int arena_put(const struct arena *, uint64_t offset, const char *data, size_t bytes);

/* Enters the next slot that a MAP frame names into the page table, so that a capture takes no faults. */
void arena_fault_in(const struct arena *, struct frame *slots);

void arena_unmap(struct arena *);
void arena_unmap_sources(struct arena sources[ARENA_SOURCES]);

#endif
