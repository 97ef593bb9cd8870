#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 8 << 20, PATH_ROOM = 1024 };

static bool failed(const char *what, const char *path) {
    return complain("cannot %s %s: %s", what, path, strerror(errno));
}

char *path_absolute(const char *path) {
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0), *joined = formatted("%s/%s", folder ? folder : "", path);
    char *result = resized(NULL, strlen(joined) + 2), *end = result, *state;
    for (char *part = strtok_r(joined, "/", &state); part; part = strtok_r(NULL, "/", &state))
        if (!strcmp(part, ".."))
            while (end > result && *--end != '/')
                ;
        else if (strcmp(part, ".") != 0)
            end += sprintf(end, "/%s", part);
    strcpy(end, end == result ? "/" : "");
    free(joined);
    free(folder);
    return result;
}

bool path_make_parents(const char *path) {
    char *folder = formatted("%.*s", (int)(strrchr(path, '/') - path), path);
    bool ok = !*folder || !mkdir(folder, 0777) || errno == EEXIST;
    if (!ok && errno == ENOENT)
        ok = path_make_parents(folder) && (!mkdir(folder, 0777) || errno == EEXIST || failed("make", folder));
    else if (!ok)
        failed("make", folder);
    free(folder);
    return ok;
}

bool path_give(char *buffer, const char *path) {
    size_t length = strlen(path);
    if (length >= PATH_ROOM)
        return complain("a path or name has at most %d bytes: %s", PATH_ROOM - 1, path);
    memmove(buffer, path, length + 1);
    return true;
}

bool file_save(belay_t *b, const char *name, const char *path) {
    struct stat status;
    belay_stream_t *stream = NULL;
    int in = open(path, O_RDONLY | O_CLOEXEC);
    bool ok = (in >= 0 && !fstat(in, &status)) || failed("read", path);
    if (ok) {
        int64_t modified = status.st_mtim.tv_sec * INT64_C(1000000000) + status.st_mtim.tv_nsec;
        ok = succeeded(belay_create_with(b, &(belay_object_t){name, 0, BELAY_FILE, status.st_mode, modified}, &stream));
    }
    /* From a mapping, the bytes are copied once. */
    for (off_t at = 0; ok && at < status.st_size; at += BUFFER_BYTES) {
        size_t bytes = (size_t)(status.st_size - at < BUFFER_BYTES ? status.st_size - at : BUFFER_BYTES);
        void *part = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE | MAP_POPULATE, in, at);
        ok = part == MAP_FAILED ? failed("read", path) : succeeded(belay_write(stream, part, bytes));
        if (part != MAP_FAILED)
            munmap(part, bytes);
    }
    if (stream)
        ok = succeeded(ok ? belay_close(stream) : belay_abandon(stream)) && ok;
    if (in >= 0)
        close(in);
    return ok;
}

/* Compares the object with an open file, or writes it there. Returns 1 at a difference. */
static int pass(belay_t *b, int rank, const belay_object_t *object, FILE *file, bool writing) {
    char *buffer = resized(NULL, 2 * BUFFER_BYTES), *other = buffer + BUFFER_BYTES;
    int result = BELAY_OK;
    for (uint64_t at = 0; result == BELAY_OK && at < object->bytes; at += BUFFER_BYTES) {
        size_t bytes = object->bytes - at < BUFFER_BYTES ? object->bytes - at : BUFFER_BYTES;
        if (succeeded(result = belay_read(b, rank, object->name, at, buffer, bytes)))
            result = writing ? fwrite(buffer, 1, bytes, file) != bytes
                             : fread(other, 1, bytes, file) != bytes || memcmp(buffer, other, bytes);
    }
    free(buffer);
    return result;
}

int file_restore(belay_t *b, int rank, const belay_object_t *object, const char *path) {
    struct stat status;
    FILE *file = !stat(path, &status) && (uint64_t)status.st_size == object->bytes ? fopen(path, "re") : NULL;
    int result = file ? pass(b, rank, object, file, false) : 1;
    if (file)
        fclose(file);
    if (result <= 0)
        return result;
    char *partial = formatted("%.*s/.belay-XXXXXX", (int)(strrchr(path, '/') - path), path);
    int out = path_make_parents(path) ? mkostemp(partial, O_CLOEXEC) : -1;
    file = out < 0 ? NULL : fdopen(out, "w");
    result = !file || fchmod(out, object->mode & 0777) ? 1 : pass(b, rank, object, file, true);
    if (file && fclose(file) && result == BELAY_OK)
        result = 1;
    if (result > 0 || (result == BELAY_OK && rename(partial, path))) {
        failed("write", path);
        result = BELAY_E_SYSTEM;
    }
    if (result != BELAY_OK && out >= 0)
        unlink(partial);
    free(partial);
    return result;
}

bool file_sync(const char *path, size_t top_length) {
    char *rest = formatted("%s", path);
    bool ok = true;
    for (; ok && *rest && strlen(rest) >= top_length; *strrchr(rest, '/') = '\0') {
        int descriptor = open(rest, O_RDONLY | O_CLOEXEC);
        ok = (descriptor >= 0 && !fsync(descriptor)) || failed("sync", rest);
        if (descriptor >= 0)
            close(descriptor);
    }
    free(rest);
    return ok;
}
