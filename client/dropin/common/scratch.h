/* A process's private folder for routed files, which are there only during a phase. */
#ifndef BELAY_SCRATCH_H
#define BELAY_SCRATCH_H

#include "support.h"

#include <pthread.h>

struct scratch {
    char *base;
    char *path; /* null until it is first used */
    int lock;
    unsigned phase;
    bool sweeping;
    pthread_t sweeper;
};

/* Where a file of the current phase goes, to be freed; or null, having said why. The name is a relative path. */
char *scratch_path(struct scratch *, const char *name);

/* Deletes the phase's files, which takes about as long as writing them did, on a thread of its own. */
void scratch_end_phase(struct scratch *);

void scratch_close(struct scratch *);

#endif
