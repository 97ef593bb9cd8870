/* The library's life. */
#include "library.h"

#include "files.h"

#include <stdlib.h>
#include <string.h>

struct library scr;

bool in_phase(unsigned phase, const char *call) {
    static const char *const WHEN[] = {"only once", "outside an output or restart", "after SCR_Start_output",
                                       "after SCR_Start_restart"};
    return scr.phase == phase ||
           complain("%s must come %s", call, scr.phase == CLOSED ? "after SCR_Init has succeeded" : WHEN[phase]);
}

static char *folder_setting(const char *key, const char *otherwise) {
    char *value = config_text(key), *path = path_absolute(value ? value : otherwise);
    free(value);
    return path;
}

static bool read_settings(void) {
    double bypass = 1, global = 0, flushing = 0;
    bool ok = config_load() && config_number("SCR_CACHE_BYPASS", &bypass) &&
              config_number("SCR_GLOBAL_RESTART", &global) && config_number("SCR_FLUSH_ON_RESTART", &flushing) &&
              config_number("SCR_PREFIX_SIZE", &scr.kept_in_place) && schedule_start();
    scr.bypass = bypass != 0 || config_has_global_store();
    scr.global_restart = global != 0 || flushing != 0;
    scr.prefix = folder_setting("SCR_PREFIX", ".");
    scr.scratch.base = folder_setting("SCR_CACHE_BASE", "/dev/shm");
    return ok;
}

/* On the first rank. What the settings leave open stays as the job has it. */
static bool configure_job(void) {
    double kept = -1, cached = 0, failures = 2, purge = 0;
    char *scheme = config_text("SCR_COPY_TYPE");
    bool ok = config_number("SCR_PREFIX_SIZE", &kept) && config_number("SCR_CACHE_SIZE", &cached) &&
              config_number("SCR_SET_FAILURES", &failures) && config_number("SCR_PREFIX_PURGE", &purge);
    /* The cache alone is no reason to keep fewer than Belay does unasked. */
    if (ok && (kept >= 0 || cached > 3))
        ok = group_keep(scr.b, kept == 0 || kept > cached ? kept : cached);
    if (ok && scheme && strcasecmp(scheme, "FILE") != 0) {
        char *replicas = formatted("%d", !strcasecmp(scheme, "SINGLE") ? 0
                                         : strcasecmp(scheme, "RS")    ? 1
                                                                       : (int)failures);
        ok = succeeded(belay_configure(scr.b, "replicas", replicas));
        free(replicas);
    }
    free(scheme);
    config_tell_ignored();
    ok = ok && (purge == 0 || dataset_purge());
    dataset_start();
    return ok;
}

static void release(void) {
    if (scr.b)
        belay_detach(scr.b);
    texts_free(&scr.files);
    scratch_close(&scr.scratch);
    group_close(&scr.group);
    free(scr.prefix);
    scr = (struct library){0};
}

static bool join(void) {
    char *job = group_job_name("scr", scr.prefix);
    scr.b = group_attach(&scr.group, job);
    if (scr.b && scr.group.rank == 0)
        complain("the checkpoints below %s are those of job %s", scr.prefix, job);
    free(job);
    if (!scr.b)
        group_abort(&scr.group);
    return group_all(&scr.group, scr.group.rank != 0 || configure_job());
}

/* The next checkpoint is likely to be of the last one's size. */
static void expect_as_much_as(struct dataset last) {
    const belay_object_t *objects;
    size_t count = 0;
    uint64_t bytes = 0;
    if (last.ranks == scr.group.size && belay_select(scr.b, last.epoch) == BELAY_OK)
        belay_list(scr.b, scr.group.rank, &objects, &count);
    while (count > 0)
        bytes += objects[--count].bytes;
    belay_expect(scr.b, bytes);
}

int SCR_Init(void) {
    double enabled = 1;
    if (!in_phase(CLOSED, __func__) || !config_number("SCR_ENABLE", &enabled) || enabled == 0)
        return SCR_FAILURE;
    scr.group = group_open(MPI_COMM_WORLD);
    bool ok = group_all(&scr.group, read_settings()) && join();
    if (ok) {
        scr.phase = IDLE;
        scr.newest_offered = INT64_MAX;
        struct dataset newest = dataset_find(INT64_MAX, NULL);
        scr.last_id = newest.id;
        scr.step = newest.step;
        expect_as_much_as(newest);
        char *current = config_text("SCR_CURRENT");
        ok = !current || SCR_Current(current) == SCR_SUCCESS;
        free(current);
    }
    if (!ok)
        release();
    else if (scr.global_restart)
        restart_load();
    return status(ok);
}

int SCR_Finalize(void) {
    if (!in_phase(IDLE, __func__))
        return SCR_FAILURE;
    bool ok = group_all(&scr.group, !scr.pending || scr.stopped || succeeded(belay_wait(scr.b, BELAY_DURABLE)));
    release();
    return status(ok);
}

char *SCR_Get_version(void) {
    static char version[] = SCR_VERSION;
    return version;
}
