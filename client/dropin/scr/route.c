/* Where a dataset's files are. */
#include "library.h"

#include "files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *route_path(const char *name) {
    return scr.current.in_place ? formatted("%s/%s", scr.prefix, name) : scratch_path(&scr.scratch, name);
}

static const char *after(const char *folder, const char *path) {
    size_t length = !folder || !strcmp(folder, "/") ? 0 : strlen(folder);
    return folder && !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

/* The path below the prefix, to be freed; or null. The working folder is known only without its links. */
static char *name_of(const char *original) {
    char *path = path_absolute(original), *real = realpath(scr.prefix, NULL);
    const char *rest = after(scr.prefix, path) ? after(scr.prefix, path) : after(real, path);
    char *name = rest ? formatted("%s", rest) : NULL;
    free(real);
    free(path);
    return name;
}

static bool route_for_writing(const char *original, char *routed) {
    char *name = name_of(original), *path = name ? route_path(name) : NULL;
    if (!name)
        return complain("%s is not below the prefix %s", original, scr.prefix);
    bool ok = path && path_make_parents(path) && path_give(routed, path);
    if (ok)
        texts_add(&scr.files, name);
    else
        free(name);
    free(path);
    return ok;
}

static bool give_if_readable(const char *name, char *routed) {
    char *path = route_path(name);
    bool ok = path && !access(path, R_OK) && path_give(routed, path);
    free(path);
    return ok;
}

/* Older programs name a file without its folder. A file in place may be another rank's, or no part of the dataset. */
static bool route_for_reading(const char *original, char *routed) {
    char *name = name_of(original);
    const char *found = NULL;
    for (size_t i = 0; i < scr.files.count; i++)
        if (name && !strcmp(scr.files.all[i], name))
            found = name;
        else if (!found && !strcmp(basename(scr.files.all[i]), original))
            found = scr.files.all[i];
    bool ok = (found || name) && give_if_readable(found ? found : name, routed);
    free(name);
    return ok;
}

int SCR_Route_file(const char *original, char *routed) {
    if (!original || !routed)
        return SCR_FAILURE;
    if (scr.phase == WRITING || scr.phase == READING)
        return status(scr.phase == WRITING ? route_for_writing(original, routed) : route_for_reading(original, routed));
    return status(path_give(routed, original) && scr.phase == IDLE);
}
