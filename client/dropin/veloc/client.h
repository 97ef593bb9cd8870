/*
 * VeloC on Belay. Each checkpoint name is a job of its own, and a version is an epoch's step. A region is the stream
 * "regions/ID", and a routed file is "files/" and its original path.
 */
#ifndef BELAY_VELOC_CLIENT_H
#define BELAY_VELOC_CLIENT_H

#include "group.h"
#include "scratch.h"

#include <veloc.h>

#define REGIONS "regions/"
#define FILES   "files"

struct region {
    int id;
    void *address;
    size_t bytes;
};

/* All that goes by one name. The one with the empty name has only regions. */
struct series {
    char *name;
    struct region *regions; /* by rising id */
    size_t count;
    belay_t *b;   /* null until it is first used */
    bool pending; /* the program has not heard how its last checkpoint went */
    struct series *next;
};

extern struct client {
    bool open, synchronous, unreplicated;
    double kept; /* negative if the settings do not say */
    struct group group;
    char *job, *suffix;
    struct scratch scratch;
    struct series *series;

    enum { IDLE, CHECKPOINTING, RESTARTING } phase;
    struct series *current;
    int version;
    int64_t epoch;
    bool broken;         /* something of Belay's own has failed in this phase */
    bool written;        /* regions have been, in this phase */
    struct texts routed; /* the names of this phase's files */
} veloc;

static inline int status(bool ok) {
    return ok ? VELOC_SUCCESS : VELOC_FAILURE;
}

/* Whether the library is in this phase. If not, it says so. */
bool in_phase(unsigned phase, const char *call);

/* The series of a valid name, attached to its job; or null, having said why. *refused, if there, says that the name was
 * valid. */
struct series *series_join(const char *name, int version, bool *refused);
struct series *series_named(const char *name);

/* The series whose regions a checkpoint of this one has. */
const struct series *series_with_regions(const struct series *);
const struct region *region_find(const struct series *, int id);
bool region_is_chosen(int id, int mode, const int *ids, int count);

/* Has memory made ready for its next checkpoint. */
void series_expect(const struct series *);

bool route_for_restart(const char *name, char *routed);

#endif
