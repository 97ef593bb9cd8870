/* Taking checkpoints. */
#include "client.h"

#include "files.h"

#include <stdlib.h>

int VELOC_Checkpoint_begin(const char *name, int version) {
    /* Programs that leave out VELOC_Restart_end work with VeloC. */
    if (veloc.phase == RESTARTING)
        veloc.phase = IDLE;
    if (!in_phase(IDLE, __func__) || !(veloc.current = series_join(name, version, NULL)))
        return VELOC_FAILURE;
    veloc.phase = CHECKPOINTING;
    veloc.version = version;
    veloc.broken = veloc.written = false;
    return VELOC_SUCCESS;
}

static bool write_region(belay_t *b, const struct region *region) {
    belay_stream_t *stream;
    char *name = formatted(REGIONS "%d", region->id);
    bool ok = succeeded(belay_create(b, name, &stream));
    free(name);
    /* A write that fails makes the close fail too. */
    return ok && (belay_write(stream, region->address, region->bytes), succeeded(belay_close(stream)));
}

/* The program may change its memory before the end, so the bytes are copied now. A second call replaces the first. */
int VELOC_Checkpoint_selective(int mode, int *ids, int count) {
    if (!in_phase(CHECKPOINTING, __func__))
        return VELOC_FAILURE;
    const struct series *owner = series_with_regions(veloc.current);
    bool any = false;
    for (size_t i = 0; i < owner->count && !veloc.broken; i++)
        if (region_is_chosen(owner->regions[i].id, mode, ids, count)) {
            if (!any && veloc.written)
                belay_discard(veloc.current->b);
            any = veloc.written = true;
            veloc.broken = !write_region(veloc.current->b, &owner->regions[i]);
        }
    return status(!veloc.broken && (any || complain("no protected region is chosen for the checkpoint")));
}

int VELOC_Checkpoint_mem(void) {
    return VELOC_Checkpoint_selective(VELOC_CKPT_ALL, NULL, 0);
}

int VELOC_Route_file(const char *original, char *routed) {
    if (!original || !routed || (veloc.phase != RESTARTING && !in_phase(CHECKPOINTING, __func__)))
        return VELOC_FAILURE;
    char *whole = path_absolute(original), *name = formatted(FILES "%s", whole), *path = NULL;
    bool ok = veloc.phase == RESTARTING ? route_for_restart(name, routed)
                                        : (path = scratch_path(&veloc.scratch, name)) && path_give(routed, path);
    if (ok && veloc.phase == CHECKPOINTING)
        texts_add(&veloc.routed, name);
    else
        free(name);
    free(path);
    free(whole);
    return status(ok);
}

static bool write_files(belay_t *b) {
    bool ok = true;
    texts_sort_unique(&veloc.routed);
    for (size_t i = 0; ok && i < veloc.routed.count; i++) {
        char *path = scratch_path(&veloc.scratch, veloc.routed.all[i]);
        ok = path && file_save(b, veloc.routed.all[i], path);
        free(path);
    }
    return ok;
}

int VELOC_Checkpoint_end(int valid) {
    if (!in_phase(CHECKPOINTING, __func__))
        return VELOC_FAILURE;
    belay_t *b = veloc.current->b;
    bool ok = valid && !veloc.broken && write_files(b);
    if (!ok)
        belay_veto(b, valid ? "its regions or files could not be read" : "the program reported its part as invalid");
    int result = belay_checkpoint(b, veloc.version);
    texts_free(&veloc.routed);
    scratch_end_phase(&veloc.scratch);
    veloc.phase = IDLE;
    veloc.current->pending = true;
    if (result == BELAY_STOP || result == BELAY_RESTART) {
        if (veloc.group.rank == 0)
            complain("the job was %s: launch it again to resume",
                     result == BELAY_STOP ? "saved and stopped" : "rolled back");
        scratch_close(&veloc.scratch);
        group_exit_stopped(&veloc.group);
    }
    return status(succeeded(result) && (!veloc.synchronous || VELOC_Checkpoint_wait() == VELOC_SUCCESS) && ok);
}

int VELOC_Checkpoint_wait(void) {
    if (veloc.phase != RESTARTING && !in_phase(IDLE, __func__))
        return VELOC_FAILURE;
    bool ok = true;
    for (struct series *series = veloc.series; series; series = series->next) {
        ok = (!series->pending || succeeded(belay_wait(series->b, BELAY_DURABLE))) && ok;
        series->pending = false;
    }
    return status(ok);
}

int VELOC_Checkpoint_finished(void) {
    bool finished = in_phase(IDLE, __func__);
    for (struct series *series = veloc.series; finished && series; series = series->next)
        finished = !series->pending || belay_test(series->b, BELAY_DURABLE) != BELAY_TIMEOUT;
    return status(finished);
}

/* The last checkpoint need only be safe before the next, and its failure is told but is no reason to skip this one. */
int VELOC_Checkpoint(const char *name, int version) {
    if (VELOC_Checkpoint_begin(name, version) != VELOC_SUCCESS)
        return VELOC_FAILURE;
    if (veloc.current->pending)
        succeeded(belay_wait(veloc.current->b, BELAY_COMMITTED));
    return VELOC_Checkpoint_end(VELOC_Checkpoint_mem() == VELOC_SUCCESS);
}
