/* Finding and reading checkpoints. */
#include "client.h"

#include "files.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* The highest version from `least` to `most`, and of equals the newest. Its epoch is 0 if there is none. */
static belay_saved_t find(const struct series *series, int least, int most) {
    belay_saved_t best = {.step = VELOC_FAILURE}, *history;
    if (veloc.group.rank == 0) {
        for (size_t i = 0, count = group_history(&veloc.group, series->b, &history); i < count; i++)
            if (history[i].step >= least && history[i].step <= most && history[i].step > best.step)
                best = history[i];
        free(history);
    }
    group_share(&veloc.group, &best, sizeof best);
    return best;
}

int VELOC_Restart_test(const char *name, int version) {
    if (!veloc.open && !in_phase(IDLE, __func__))
        return VELOC_FAILURE;
    bool refused = false;
    struct series *series = series_join(name, version, &refused);
    if (refused)
        group_abort(&veloc.group);
    if (!series)
        return VELOC_FAILURE;
    belay_saved_t found = find(series, 0, version ? version : INT_MAX);
    if (!found.epoch)
        series_expect(series);
    return (int)found.step;
}

int VELOC_Restart_begin(const char *name, int version) {
    if (veloc.phase == RESTARTING)
        veloc.phase = IDLE;
    if (!in_phase(IDLE, __func__) || !(veloc.current = series_join(name, version, NULL)))
        return VELOC_FAILURE;
    const belay_object_t *objects;
    size_t count;
    belay_t *b = veloc.current->b;
    veloc.epoch = find(veloc.current, version, version).epoch;
    if (!veloc.epoch)
        return status(complain("there is no version %d of %s", version, name));
    if (!group_all(&veloc.group, succeeded(belay_select(b, veloc.epoch)) &&
                                     succeeded(belay_list(b, veloc.group.rank, &objects, &count))))
        return VELOC_FAILURE;
    if (veloc.group.rank == 0)
        complain("%s resumes from version %d, epoch %" PRId64, name, version, veloc.epoch);
    veloc.phase = RESTARTING;
    veloc.broken = false;
    return VELOC_SUCCESS;
}

static bool noted(int result) {
    veloc.broken |= result < 0;
    return succeeded(result);
}

int VELOC_Recover_size(int id) {
    uint64_t bytes = 0;
    if (!in_phase(RESTARTING, __func__))
        return VELOC_FAILURE;
    char *name = formatted(REGIONS "%d", id);
    int result = belay_size(veloc.current->b, veloc.group.rank, name, &bytes);
    free(name);
    if (result != BELAY_E_NOT_FOUND && !noted(result))
        return VELOC_FAILURE;
    return bytes <= INT_MAX ? (int)bytes
                            : status(complain("region %d has %" PRIu64 " bytes, which no int holds", id, bytes));
}

int VELOC_Recover_selective(int mode, int *ids, int count) {
    const belay_object_t *objects;
    size_t saved;
    if (!in_phase(RESTARTING, __func__) || !noted(belay_list(veloc.current->b, veloc.group.rank, &objects, &saved)))
        return VELOC_FAILURE;
    bool any = false;
    for (const belay_object_t *object = objects; object < objects + saved; object++) {
        if (strncmp(object->name, REGIONS, strlen(REGIONS)) != 0)
            continue;
        any = true;
        int id = atoi(object->name + strlen(REGIONS));
        const struct region *region = region_find(series_with_regions(veloc.current), id);
        if (!region_is_chosen(id, mode, ids, count))
            continue;
        if (!region || region->bytes < object->bytes)
            return status(complain("region %d was saved with %" PRIu64 " bytes, and %zu are protected", id,
                                   object->bytes, region ? region->bytes : 0));
        if (!noted(belay_read(veloc.current->b, veloc.group.rank, object->name, 0, region->address, object->bytes)))
            return VELOC_FAILURE;
    }
    return status(any || complain("the checkpoint has no regions"));
}

int VELOC_Recover_mem(void) {
    return VELOC_Recover_selective(VELOC_RECOVER_ALL, NULL, 0);
}

/* VeloC has one file for each checkpoint, whatever it is called. So a file is also found by less than its whole path.
 */
static int likeness(const char *saved, const char *wanted) {
    return !strcmp(saved, wanted) ? 3 : !strcmp(strrchr(saved, '/'), strrchr(wanted, '/')) ? 2 : 1;
}

bool route_for_restart(const char *name, char *routed) {
    const belay_object_t *objects, *best = NULL;
    size_t count, ties = 0;
    if (!noted(belay_list(veloc.current->b, veloc.group.rank, &objects, &count)))
        return false;
    for (const belay_object_t *object = objects; object < objects + count; object++) {
        int lead =
            object->kind != BELAY_FILE ? -1 : likeness(object->name, name) - (best ? likeness(best->name, name) : 0);
        best = lead > 0 ? object : best;
        ties = lead > 0 ? 1 : ties + (lead == 0);
    }
    if (ties != 1)
        return complain("the checkpoint has no file %s", name + strlen(FILES));
    char *path = scratch_path(&veloc.scratch, name);
    veloc.broken |= !path || file_restore(veloc.current->b, veloc.group.rank, best, path) != BELAY_OK;
    bool ok = !veloc.broken && path_give(routed, path);
    free(path);
    return ok;
}

/* Only the program's own verdict gives a checkpoint up. What Belay could not read just now may be whole. */
static int end(bool valid, bool is_verdict) {
    enum { FINE, REJECTED, UNREAD };
    int worst = group_max(&veloc.group, veloc.broken || (!valid && !is_verdict) ? UNREAD : valid ? FINE : REJECTED);
    if (worst == REJECTED) {
        if (veloc.group.rank == 0 && succeeded(belay_reject(veloc.current->b, veloc.epoch)))
            complain("a rank found epoch %" PRId64 " invalid, so it is offered no more", veloc.epoch);
        group_all(&veloc.group, true);
    }
    scratch_end_phase(&veloc.scratch);
    veloc.phase = IDLE;
    series_expect(veloc.current);
    return status(worst == FINE);
}

int VELOC_Restart_end(int valid) {
    return in_phase(RESTARTING, __func__) ? end(valid, true) : VELOC_FAILURE;
}

int VELOC_Restart(const char *name, int version) {
    return VELOC_Restart_begin(name, version) == VELOC_SUCCESS ? end(VELOC_Recover_mem() == VELOC_SUCCESS, false)
                                                               : VELOC_FAILURE;
}
