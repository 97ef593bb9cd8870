/* The library's life, its settings, and its jobs. */
#include "client.h"

#include "files.h"
#include "settings.h"

#include <stdlib.h>

struct client veloc;

bool in_phase(unsigned phase, const char *call) {
    static const char *const WHEN[] = {"outside a checkpoint or restart", "after VELOC_Checkpoint_begin",
                                       "after VELOC_Restart_begin"};
    return (veloc.open && veloc.phase == phase) ||
           complain("%s must come %s", call, veloc.open ? WHEN[phase] : "after VELOC_Init");
}

static bool parse_line(struct settings *settings, char *line) {
    char *mark = line + strcspn(line, "=:");
    if (*line == '[')
        return true;
    if (!*mark || mark == line)
        return false;
    *mark = '\0';
    const char *value = trimmed(mark + 1);
    settings_put(settings, trimmed(line), *value ? value : NULL);
    return true;
}

/* The environment's VELOC_KEY comes before the file. */
static const char *setting(const struct settings *file, const char *key) {
    char *variable = formatted("VELOC_%s", key);
    const char *value = getenv(variable);
    free(variable);
    return value && *value ? value : settings_get(file, key);
}

static bool configure(const char *path) {
    struct settings file = {0};
    double erasure_interval = 0;
    veloc.kept = -1;
    bool ok = !path || !*path || settings_read(&file, path, "#;", parse_line);
    const char *mode = setting(&file, "MODE"), *scratch = setting(&file, "SCRATCH"),
               *persistent = setting(&file, "PERSISTENT");
    ok = ok && (!mode || !strcasecmp(mode, "sync") || !strcasecmp(mode, "async") ||
                complain("mode is '%s', and must be sync or async", mode));
    ok = ok && settings_number("max_versions", setting(&file, "MAX_VERSIONS"), &veloc.kept);
    ok = ok && settings_number("ec_interval", setting(&file, "EC_INTERVAL"), &erasure_interval);
    veloc.synchronous = mode && !strcasecmp(mode, "sync");
    veloc.unreplicated = erasure_interval < 0;
    veloc.scratch.base = path_absolute(scratch ? scratch : "/dev/shm");
    char *folder = path_absolute(persistent ? persistent : scratch ? scratch : ".");
    veloc.job = group_job_name("veloc", folder);
    free(folder);
    if (ok && veloc.group.rank == 0)
        settings_tell_ignored(&file.keys, "VELOC_", " mode scratch persistent max_versions ec_interval chksum ");
    settings_free(&file);
    return ok;
}

static void release(void) {
    for (struct series *series; (series = veloc.series); free(series)) {
        veloc.series = series->next;
        if (series->b)
            belay_detach(series->b);
        free(series->name);
        free(series->regions);
    }
    texts_free(&veloc.routed);
    scratch_close(&veloc.scratch);
    group_close(&veloc.group);
    free(veloc.job);
    free(veloc.suffix);
    veloc = (struct client){0};
}

/* Takes the suffix over. */
static int start(MPI_Comm ranks, char *suffix, const char *settings_file) {
    if (veloc.open) {
        free(suffix);
        return VELOC_SUCCESS;
    }
    veloc.group = group_open(ranks);
    veloc.suffix = suffix;
    veloc.open = group_all(&veloc.group, configure(settings_file));
    if (!veloc.open)
        release();
    return status(veloc.open);
}

int VELOC_Init(MPI_Comm ranks, const char *settings_file) {
    return start(ranks, formatted("%s", ""), settings_file);
}

int VELOC_Init_single(unsigned int process, const char *settings_file) {
    return start(MPI_COMM_NULL, formatted("-%u", process), settings_file);
}

int VELOC_Finalize(int drain) {
    if (!veloc.open)
        return status(in_phase(IDLE, __func__));
    int result = drain ? VELOC_Checkpoint_wait() : VELOC_SUCCESS;
    release();
    return result;
}

/* Belay frees its memory tier by itself. */
int VELOC_Cleanup(const char *name) {
    return status(veloc.open && name);
}

struct series *series_named(const char *name) {
    struct series **place = &veloc.series;
    while (*place && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    if (!*place)
        *(*place = resized(NULL, sizeof **place)) = (struct series){.name = formatted("%s", name)};
    return *place;
}

/* Without max_versions VeloC keeps all. That is set once, so that an operator's later choice stands. */
static bool apply_settings(belay_t *b) {
    belay_saved_t newest;
    bool is_new = veloc.kept < 0 && belay_saved(b, &newest) == BELAY_FRESH;
    return (!(is_new || veloc.kept >= 0) || group_keep(b, veloc.kept)) &&
           (!veloc.unreplicated || succeeded(belay_configure(b, "replicas", "0")));
}

struct series *series_join(const char *name, int version, bool *refused) {
    if (!name || !*name || name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.")] ||
        version < 0) {
        complain("a checkpoint's name has letters, digits, '_' and '.', and its version is 0 or more");
        return NULL;
    }
    struct series *series = series_named(name);
    if (!series->b) {
        char *job = formatted("%s.%s%s", veloc.job, name, veloc.suffix);
        series->b = group_attach(&veloc.group, job);
        if (series->b && veloc.group.rank == 0 && apply_settings(series->b))
            complain("checkpoints named %s are those of job %s", name, job);
        free(job);
    }
    if (refused)
        *refused = !series->b;
    return series->b ? series : NULL;
}
