/* Files into checkpoints and out of them. Each call that can fail says why itself. */
#ifndef BELAY_FILES_H
#define BELAY_FILES_H

#include "support.h"

#include <belay.h>

/* An absolute path without "." and "..", to be freed. Links are not followed. */
char *path_absolute(const char *path);
bool path_make_parents(const char *path);

/* Copies a path into a program's buffer of 1,024 bytes. */
bool path_give(char *buffer, const char *path);

bool file_save(belay_t *, const char *name, const char *path);

/* Returns libbelay's result, or BELAY_E_SYSTEM. The file appears whole, and one that is the same already is left. */
int file_restore(belay_t *, int rank, const belay_object_t *, const char *path);

/* Syncs it and the folders above it, up to one whose path has this length. */
bool file_sync(const char *path, size_t top_length);

#endif
