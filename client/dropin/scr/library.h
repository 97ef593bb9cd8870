/*
 * SCR on Belay. A checkpoint dataset is an epoch, whose files are named by their paths below the prefix. A dataset is
 * written in place, at those paths, unless it is only a checkpoint and SCR_CACHE_BYPASS is 0.
 */
#ifndef BELAY_SCR_LIBRARY_H
#define BELAY_SCR_LIBRARY_H

#include "group.h"
#include "scratch.h"

#include <scr.h>

enum { SCR_FAILURE = 1 };

struct dataset {
    int64_t epoch; /* 0 until it is saved */
    int64_t step;
    int ranks, id, flags, in_place;
    char name[SCR_MAX_FILENAME];
};

extern struct library {
    enum { CLOSED, IDLE, WRITING, READING } phase;
    struct group group;
    belay_t *b;
    char *prefix;
    struct scratch scratch;
    bool bypass, global_restart;
    double kept_in_place;

    int64_t step; /* counts the calls that are safe points */
    int last_id;
    struct dataset current;
    struct texts files; /* of the current dataset, on this rank */

    int64_t newest_offered; /* restarts are from this epoch or older ones; 0 once the program has gone on */
    bool loaded;            /* the current dataset is the one to restart from, and its files are in place */
    bool pending;           /* its last checkpoint was valid, and may not be in the store yet */
    bool stopped;           /* Belay has ended this run */
} scr;

static inline int status(bool ok) {
    return ok ? SCR_SUCCESS : SCR_FAILURE;
}

/* Whether the library is in this phase. If not, it says so. */
bool in_phase(unsigned phase, const char *call);

/* config.c. A value has its variables expanded, and is to be freed. */
char *config_text(const char *key);
bool config_number(const char *key, double *number);
bool config_load(void);
bool config_has_global_store(void);
void config_tell_ignored(void);

/* datasets.c */
bool dataset_describe(void);

/* On all ranks: the newest saved dataset of this epoch or an older one, with this name unless that is null. */
struct dataset dataset_find(int64_t newest_epoch, const char *name);

/* On the first rank: notes the current dataset's files, which are in place, and if it is valid deletes those of
 * checkpoints that are too old. */
void dataset_index(const struct texts *files, bool valid);
void dataset_start(void);
bool dataset_purge(void);

/* route.c. Where a file of the current dataset is, to be freed; or null, having said why. */
char *route_path(const char *name);

/* restart.c */
bool restart_load(void);

/* schedule.c */
bool schedule_start(void);
void schedule_hear(int belay_result);
void schedule_checkpointed(double seconds);

#endif
