/* Writing datasets. */
#include "library.h"

#include "files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double began;

int SCR_Start_output(const char *name, int flags) {
    if (!in_phase(IDLE, __func__))
        return SCR_FAILURE;
    scratch_end_phase(&scr.scratch);
    texts_free(&scr.files);
    scr.newest_offered = 0;
    scr.loaded = false;
    began = MPI_Wtime();
    scr.current =
        (struct dataset){.id = ++scr.last_id, .flags = flags, .in_place = scr.bypass || flags != SCR_FLAG_CHECKPOINT};
    snprintf(scr.current.name, sizeof scr.current.name, "scr.dataset.%d", scr.current.id);
    if (!group_all(&scr.group, !name || !*name || path_give(scr.current.name, name)))
        return SCR_FAILURE;
    scr.phase = WRITING;
    return SCR_SUCCESS;
}

/* The files' names have NULs between them. */
static int compare_places(const void *a, const void *b) {
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    int order = strcmp(first, second);
    return order ? order : (first > second) - (first < second);
}

/* Notes each name once, and blanks it for all ranks but its first. Returns false if that is not allowed. */
static bool settle_owners(char *names, size_t bytes, struct texts *all) {
    struct texts places = {0};
    bool ok = true;
    for (char *name = names; name < names + bytes; name += strlen(name) + 1)
        texts_add(&places, name);
    if (places.count)
        qsort(places.all, places.count, sizeof *places.all, compare_places);
    for (size_t i = 0; i < places.count; i++)
        if (!all->count || strcmp(all->all[all->count - 1], places.all[i]) != 0) {
            texts_add(all, formatted("%s", places.all[i]));
        } else {
            ok = ok && (scr.current.in_place ||
                        complain("several ranks write %s, which takes SCR_CACHE_BYPASS=1", places.all[i]));
            *places.all[i] = '\0';
        }
    free(places.all);
    return ok;
}

/* Leaves each rank the files that no lower rank has too. The first rank gets all their names. */
static bool assign_owners(struct texts *all) {
    char *own = NULL, *names = NULL;
    size_t length = 0, total = 0;
    FILE *joined = open_memstream(&own, &length);
    texts_sort_unique(&scr.files);
    for (size_t i = 0; joined && i < scr.files.count; i++)
        fprintf(joined, "%s%c", scr.files.all[i], '\0');
    bool ok = joined && !fclose(joined) && length <= INT_MAX, first = scr.group.rank == 0;
    int bytes = (int)length, size = first ? scr.group.size : 0,
        *counts = resized(NULL, 2 * (size_t)size * sizeof *counts), *starts = counts + size;
    MPI_Gather(&bytes, 1, MPI_INT, counts, 1, MPI_INT, 0, scr.group.ranks);
    for (int rank = 0; rank < size; total += (size_t)counts[rank++])
        starts[rank] = (int)total;
    if ((ok = group_all(&scr.group, (ok && total <= INT_MAX) || complain("a dataset's names have at most 2 GiB")))) {
        names = resized(NULL, total);
        MPI_Gatherv(own, bytes, MPI_CHAR, names, counts, starts, MPI_CHAR, 0, scr.group.ranks);
        ok = settle_owners(names, total, all);
        MPI_Scatterv(names, counts, starts, MPI_CHAR, own, bytes, MPI_CHAR, 0, scr.group.ranks);
        size_t kept = 0;
        for (size_t i = 0, at = 0; i < scr.files.count; i++) {
            char *name = scr.files.all[i];
            bool owned = own[at];
            at += strlen(name) + 1;
            if (owned)
                scr.files.all[kept++] = name;
            else
                free(name);
        }
        scr.files.count = kept;
    }
    free(names);
    free(counts);
    free(own);
    return ok;
}

static bool exists(const char *name, const char *path) {
    return !access(path, R_OK) || complain("%s was routed, and not written", name);
}

static bool sync_file(const char *name, const char *path) {
    return file_sync(path, strlen(path) - strlen(name) - 1);
}

static bool save(const char *name, const char *path) {
    return file_save(scr.b, name, path);
}

static bool for_own_files(bool (*action)(const char *name, const char *path)) {
    bool ok = true;
    for (size_t i = 0; ok && i < scr.files.count; i++) {
        char *path = route_path(scr.files.all[i]);
        ok = path && action(scr.files.all[i], path);
        free(path);
    }
    return ok;
}

/* All ranks take part in the epoch even if it is to fail, so that a request for it hears why. */
static bool checkpoint(bool valid) {
    bool ok = valid && for_own_files(save) && (scr.group.rank != 0 || dataset_describe());
    if (!ok)
        belay_veto(scr.b, valid ? "its files could not be read" : "the program reported the dataset as invalid");
    bool was_stopped = scr.stopped;
    int result = belay_checkpoint(scr.b, ++scr.step);
    schedule_hear(result);
    return ok && !was_stopped &&
           (result == BELAY_STOP || (result == BELAY_OK && succeeded(belay_test(scr.b, BELAY_COMMITTED))));
}

int SCR_Complete_output(int valid) {
    if (!in_phase(WRITING, __func__))
        return SCR_FAILURE;
    struct texts all = {0};
    bool ok = assign_owners(&all) && valid && for_own_files(exists);
    ok = ok && (!(scr.current.flags & SCR_FLAG_OUTPUT) || for_own_files(sync_file));
    ok = group_all(&scr.group, ok);
    if (scr.current.flags & SCR_FLAG_CHECKPOINT)
        ok = scr.pending = group_all(&scr.group, checkpoint(ok));
    if (scr.current.in_place && scr.group.rank == 0)
        dataset_index(&all, ok);
    texts_free(&all);
    texts_free(&scr.files);
    scratch_end_phase(&scr.scratch);
    scr.phase = IDLE;
    if (ok && scr.current.flags & SCR_FLAG_CHECKPOINT)
        schedule_checkpointed(MPI_Wtime() - began);
    return status(ok);
}

int SCR_Start_checkpoint(void) {
    return SCR_Start_output(NULL, SCR_FLAG_CHECKPOINT);
}

int SCR_Complete_checkpoint(int valid) {
    return SCR_Complete_output(valid);
}
