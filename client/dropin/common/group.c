#include "group.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_KEPT = 1000 };

struct group group_open(MPI_Comm ranks) {
    struct group group = {MPI_COMM_NULL, 0, 1};
    if (ranks != MPI_COMM_NULL) {
        MPI_Comm_dup(ranks, &group.ranks);
        MPI_Comm_rank(ranks, &group.rank);
        MPI_Comm_size(ranks, &group.size);
    }
    return group;
}

void group_close(struct group *group) {
    int over;
    if (group->ranks != MPI_COMM_NULL && MPI_Finalized(&over) == MPI_SUCCESS && !over)
        MPI_Comm_free(&group->ranks);
}

int group_max(const struct group *group, int own) {
    int most = own;
    if (group->size > 1)
        MPI_Allreduce(&own, &most, 1, MPI_INT, MPI_MAX, group->ranks);
    return most;
}

void group_share(const struct group *group, void *from_first, size_t bytes) {
    if (group->size > 1)
        MPI_Bcast(from_first, (int)bytes, MPI_BYTE, 0, group->ranks);
}

char *group_job_name(const char *library, const char *folder) {
    const char *given = getenv("BELAY_JOB");
    if (given && *given)
        return formatted("%s", given);
    char *name = formatted("%s-%.24s-%016" PRIx64, library, strrchr(folder, '/') + 1, text_hash(folder));
    for (char *at = name; *at; at++)
        if (*at & 0x80 || !isalnum((unsigned char)*at))
            *at = '-';
    return name;
}

belay_t *group_attach(const struct group *group, const char *job) {
    belay_t *b;
    if (group_all(group, succeeded(belay_attach(job, group->rank, group->size, &b))))
        return b;
    if (b)
        belay_detach(b);
    return NULL;
}

size_t group_history(const struct group *group, belay_t *b, belay_saved_t **checkpoints) {
    const belay_saved_t *listed;
    size_t count;
    if (!succeeded(belay_history(b, &listed, &count)))
        group_abort(group);
    *checkpoints = resized(NULL, count * sizeof *listed);
    for (size_t i = 0; i < count; i++)
        (*checkpoints)[i] = listed[i];
    return count;
}

void group_abort(const struct group *group) {
    complain("the job may have checkpoints that cannot be read now, so it ends here instead of starting from scratch");
    if (group->ranks != MPI_COMM_NULL)
        MPI_Abort(group->ranks, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

void group_exit_stopped(const struct group *group) {
    int relation = MPI_UNEQUAL;
    if (group->ranks != MPI_COMM_NULL)
        MPI_Comm_compare(group->ranks, MPI_COMM_WORLD, &relation);
    if (relation == MPI_CONGRUENT)
        MPI_Finalize();
    exit(BELAY_EXIT_STOPPED);
}

bool group_keep(belay_t *b, double checkpoints) {
    char *count = formatted("%d", checkpoints < 1 || checkpoints > MOST_KEPT ? MOST_KEPT : (int)checkpoints);
    bool ok = succeeded(belay_configure(b, "keep", count));
    free(count);
    return ok;
}
