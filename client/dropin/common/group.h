/* The ranks that checkpoint together. */
#ifndef BELAY_GROUP_H
#define BELAY_GROUP_H

#include "support.h"

#include <belay.h>
#include <mpi.h>

struct group {
    MPI_Comm ranks; /* MPI_COMM_NULL for a process on its own, which need not have MPI */
    int rank, size;
};

struct group group_open(MPI_Comm);
void group_close(struct group *);

int group_max(const struct group *, int own);
static inline bool group_all(const struct group *group, bool own) {
    return !group_max(group, !own);
}
void group_share(const struct group *, void *from_first, size_t bytes);

/* BELAY_JOB, or else a name made from the folder that the program's checkpoints would have gone to. To be freed. */
char *group_job_name(const char *library, const char *folder);

/* Null on all ranks, having said why, unless all have attached. */
belay_t *group_attach(const struct group *, const char *job);

/* On the first rank: the job's checkpoints, newest first. The list is to be freed. */
size_t group_history(const struct group *, belay_t *, belay_saved_t **checkpoints);

/* Ends the program, which would take a failure to read for the lack of a checkpoint, and start from scratch. */
_Noreturn void group_abort(const struct group *);

/* Ends the program as one that was stopped. */
_Noreturn void group_exit_stopped(const struct group *);

/* On the first rank. Belay keeps at most 1,000 checkpoints, which also stands for 0, "all". */
bool group_keep(belay_t *, double checkpoints);

#endif
