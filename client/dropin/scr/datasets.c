/*
 * Finding and deleting datasets. The first rank's part of an epoch says which dataset it is. The files that a dataset
 * has in place are listed in the prefix, in .scr/belay/HASH, each name with a NUL, so that they can be deleted. Those
 * lists are all that is kept outside Belay, and no restart needs them.
 */
#include "library.h"

#include "files.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DESCRIPTION ".scr/dataset"

enum { FORMAT = 1 };

/* The in-place checkpoints that SCR_PREFIX_SIZE counts, oldest first. */
static struct texts window;

bool dataset_describe(void) {
    belay_stream_t *stream;
    char *text =
        formatted("%d %d %d %d\n%s", FORMAT, scr.current.id, scr.current.flags, scr.current.in_place, scr.current.name);
    bool ok = succeeded(belay_create(scr.b, DESCRIPTION, &stream)) &&
              (belay_write(stream, text, strlen(text)), succeeded(belay_close(stream)));
    free(text);
    return ok;
}

static int read_description(belay_saved_t saved, struct dataset *dataset) {
    char text[SCR_MAX_FILENAME + 64] = "";
    uint64_t bytes;
    int format, result;
    if ((result = belay_select(scr.b, saved.epoch)) || (result = belay_size(scr.b, 0, DESCRIPTION, &bytes)) ||
        (result = belay_read(scr.b, 0, DESCRIPTION, 0, text, bytes < sizeof text ? bytes : sizeof text - 1)))
        return succeeded(result), result;
    *dataset = (struct dataset){.epoch = saved.epoch, .step = saved.step, .ranks = saved.ranks};
    if (sscanf(text, "%d %d %d %d", &format, &dataset->id, &dataset->flags, &dataset->in_place) == 4 &&
        format == FORMAT && strchr(text, '\n') && path_give(dataset->name, strchr(text, '\n') + 1))
        return BELAY_OK;
    complain("epoch %" PRId64 " is no dataset that this release can read", saved.epoch);
    return BELAY_E_MISMATCH;
}

/* On the first rank. One that is damaged is passed over, but not all. */
static struct dataset search(int64_t newest_epoch, const char *name) {
    belay_saved_t *history;
    struct dataset found = {0}, next;
    bool lost = false;
    for (size_t i = 0, count = group_history(&scr.group, scr.b, &history); i < count && !found.epoch; i++) {
        int result = history[i].epoch > newest_epoch ? BELAY_FRESH : read_description(history[i], &next);
        lost |= result == BELAY_E_LOST;
        /* Retention may have taken one since the list was made. */
        if (result < 0 && result != BELAY_E_LOST && !(result == BELAY_E_NOT_FOUND && i > 0))
            group_abort(&scr.group);
        if (result == BELAY_OK && (!name || !strcmp(next.name, name)))
            found = next;
    }
    free(history);
    if (lost && !found.epoch && !name)
        group_abort(&scr.group);
    return found;
}

struct dataset dataset_find(int64_t newest_epoch, const char *name) {
    struct dataset found = scr.group.rank == 0 ? search(newest_epoch, name) : (struct dataset){0};
    group_share(&scr.group, &found, sizeof found);
    return found;
}

static char *list_path(const char *name) {
    return formatted("%s/.scr/belay/%016" PRIx64, scr.prefix, text_hash(name));
}

/* Frees the path. */
static void remove_list(char *path, bool with_files) {
    FILE *list = with_files ? fopen(path, "re") : NULL;
    char *name = NULL;
    for (size_t room = 0; list && getdelim(&name, &room, '\0', list) > 0;) {
        char *joined = formatted("%s/%s", scr.prefix, name), *file = path_absolute(joined);
        /* And each folder that this leaves empty. */
        while (strlen(file) > strlen(scr.prefix) && !strcmp(file, joined) && !remove(file))
            *strrchr(file, '/') = *strrchr(joined, '/') = '\0';
        free(file);
        free(joined);
    }
    if (list)
        fclose(list);
    unlink(path);
    free(name);
    free(path);
}

static void forget(const char *name) {
    size_t kept = 0;
    for (size_t i = 0; i < window.count; i++)
        if (strcmp(window.all[i], name) != 0)
            window.all[kept++] = window.all[i];
        else
            free(window.all[i]);
    window.count = kept;
}

static void add_earlier_runs(int64_t newest_epoch) {
    struct dataset dataset = search(newest_epoch, NULL);
    if (dataset.epoch) {
        add_earlier_runs(dataset.epoch - 1);
        forget(dataset.name);
        if (dataset.in_place && dataset.flags == SCR_FLAG_CHECKPOINT)
            texts_add(&window, formatted("%s", dataset.name));
    }
}

void dataset_start(void) {
    texts_free(&window);
    if (scr.kept_in_place > 0)
        add_earlier_runs(INT64_MAX);
}

void dataset_index(const struct texts *files, bool valid) {
    char *path = list_path(scr.current.name);
    FILE *list = path_make_parents(path) ? fopen(path, "we") : NULL;
    for (size_t i = 0; list && i < files->count; i++)
        fprintf(list, "%s%c", files->all[i], '\0');
    if (!list || fclose(list))
        complain("cannot write %s, so the files of dataset %s will not be deleted", path, scr.current.name);
    free(path);

    forget(scr.current.name);
    if (valid && scr.kept_in_place > 0 && scr.current.flags == SCR_FLAG_CHECKPOINT)
        texts_add(&window, formatted("%s", scr.current.name));
    while (scr.kept_in_place > 0 && (double)window.count > scr.kept_in_place) {
        char *oldest = formatted("%s", window.all[0]);
        remove_list(list_path(oldest), true);
        forget(oldest);
        free(oldest);
    }
}

static bool delete_epochs(const char *name) {
    bool ok = true;
    for (struct dataset found = search(INT64_MAX, name); ok && found.epoch; found = search(found.epoch - 1, name))
        ok = succeeded(belay_delete(scr.b, found.epoch));
    return ok;
}

bool dataset_purge(void) {
    char *path = formatted("%s/.scr/belay", scr.prefix);
    DIR *lists = opendir(path);
    for (struct dirent *entry; lists && (entry = readdir(lists));)
        if (*entry->d_name != '.')
            remove_list(formatted("%s/%s", path, entry->d_name), true);
    if (lists)
        closedir(lists);
    free(path);
    return delete_epochs(NULL);
}

static int withdraw(const char *name, bool with_files, const char *call) {
    if (!name || !in_phase(IDLE, call))
        return SCR_FAILURE;
    bool ok = scr.group.rank != 0 || delete_epochs(name);
    if (ok && scr.group.rank == 0) {
        remove_list(list_path(name), with_files);
        forget(name);
    }
    scr.loaded &= strcmp(scr.current.name, name) != 0;
    return status(group_all(&scr.group, ok));
}

int SCR_Drop(const char *name) {
    return withdraw(name, false, __func__);
}

int SCR_Delete(const char *name) {
    return withdraw(name, true, __func__);
}

int SCR_Current(const char *name) {
    if (!name || !in_phase(IDLE, __func__))
        return SCR_FAILURE;
    struct dataset found = dataset_find(INT64_MAX, name);
    if (!found.epoch)
        return status(scr.group.rank == 0 && complain("there is no checkpoint named %s", name));
    scr.newest_offered = found.epoch;
    scr.loaded = false;
    return SCR_SUCCESS;
}
