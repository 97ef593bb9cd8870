/* Reading datasets. One is offered only once all its files are in place, every byte checked. */
#include "library.h"

#include "files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static bool is_below(const char *name) {
    char *joined = formatted("/%s", name), *plain = path_absolute(joined);
    bool below = !strcmp(joined, plain);
    free(plain);
    free(joined);
    return below || complain("the checkpoint has a file %s, which is not below the prefix", name);
}

static int restore_part(int rank) {
    const belay_object_t *objects;
    size_t count = 0;
    int result = belay_list(scr.b, rank, &objects, &count);
    succeeded(result);
    for (size_t i = 0; result == BELAY_OK && i < count; i++)
        if (objects[i].kind == BELAY_FILE) {
            char *path = is_below(objects[i].name) ? route_path(objects[i].name) : NULL;
            result = path ? file_restore(scr.b, rank, &objects[i], path) : BELAY_E_SYSTEM;
            texts_add(&scr.files, formatted("%s", objects[i].name));

            free(path);
        }
    return result;
}

/* Another number of ranks than wrote the files can share them only in place. */
static int restore_files(void) {

    scratch_end_phase(&scr.scratch);
    texts_free(&scr.files);
    scr.current.in_place |= scr.global_restart || scr.current.ranks != scr.group.size;
    int result = belay_select(scr.b, scr.current.epoch);
    succeeded(result);
    for (int rank = scr.group.rank; result == BELAY_OK && rank < scr.current.ranks; rank += scr.group.size)
        result = restore_part(rank);
    return result;
}

bool restart_load(void) {
    enum { WHOLE, DAMAGED, UNREAD };
    for (bool damaged = false; !scr.loaded && scr.newest_offered;) {
        scr.current = dataset_find(scr.newest_offered, NULL);
        int result = scr.current.epoch ? restore_files() : BELAY_OK;
        int worst = group_max(&scr.group, result == BELAY_OK ? WHOLE : result == BELAY_E_LOST ? DAMAGED : UNREAD);
        if (worst == UNREAD || (damaged && !scr.current.epoch))
            group_abort(&scr.group);
        damaged = worst == DAMAGED;
        scr.loaded = scr.current.epoch && !damaged;
        scr.newest_offered = scr.current.epoch - damaged;
        if (damaged && scr.newest_offered == 0)
            group_abort(&scr.group);
        if (scr.current.epoch && scr.group.rank == 0)
            complain("checkpoint %s, epoch %" PRId64 ", is %s", scr.current.name, scr.current.epoch,
                     damaged ? "damaged, and passed over" : "the one to resume from");
    }
    return scr.loaded;
}

int SCR_Have_restart(int *have, char *name) {
    if (!have || !in_phase(IDLE, __func__))
        return SCR_FAILURE;
    *have = restart_load();
    if (*have && name)
        strcpy(name, scr.current.name);
    return SCR_SUCCESS;
}

int SCR_Start_restart(char *name) {
    int have;
    if (SCR_Have_restart(&have, name) != SCR_SUCCESS || !(have || complain("there is no checkpoint to restart from")))
        return SCR_FAILURE;
    scr.phase = READING;
    return SCR_SUCCESS;
}

int SCR_Complete_restart(int valid) {
    if (!in_phase(READING, __func__))
        return SCR_FAILURE;
    bool ok = group_all(&scr.group, valid);
    if (!ok && scr.group.rank == 0 && succeeded(belay_reject(scr.b, scr.current.epoch)))
        complain("a rank found checkpoint %s invalid, so it is offered no more", scr.current.name);
    scr.newest_offered = ok ? 0 : scr.current.epoch - 1;
    scr.loaded = false;
    scratch_end_phase(&scr.scratch);
    scr.phase = IDLE;
    return status(ok);
}
