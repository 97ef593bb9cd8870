/*
 * One rank of `belay bench checkpoint`: Belay's operations, and the floors that they are timed beside. See bench.h.
 *
 *     bench-rank BYTES TMPFS_DIR DISK_DIR
 */
#include "bench.h"

#include <belay.h>

#include <ftw.h>
#include <limits.h>

#define OBJECT      "state"
#define SMALL_WRITE 4096

static belay_t *belay;
static uint64_t *copy;

static int check(int result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", belay_error());
        exit(EXIT_FAILURE);
    }
    return result;
}

/* For a rank that writes streams, and protects nothing. */
static void attach(void) {
    check(belay_attach(NULL, -1, -1, &belay));
    check(belay_restore(belay, NULL));
}

/* Marks: attached, restored. */
static void restore(void) {
    if (!belay) {
        check(belay_attach(NULL, -1, -1, &belay));
        check(belay_protect(belay, OBJECT, state, bytes));
    }
    mark();
    check(belay_restore(belay, NULL));
    mark();
}

/* Marks: free to run on, durable. */
static void checkpoint(void) {
    check(belay_checkpoint(belay, step));
    mark();
    check(belay_wait(belay, BELAY_DURABLE));
    mark();
}

static void stream(void) {
    belay_stream_t *object;
    check(belay_create(belay, OBJECT, &object));
    for (size_t done = 0; done < bytes; done += SMALL_WRITE)
        check(belay_write(object, (char *)state + done, bytes - done < SMALL_WRITE ? bytes - done : SMALL_WRITE));
    check(belay_close(object));
    checkpoint();
}

/* Reads the newest checkpoint without joining its job. Marks: the first byte, the last. */
static void read_object(void) {
    belay_t *saved;
    check(belay_open(NULL, BELAY_NEWEST, &saved));
    check(belay_read(saved, rank, OBJECT, 0, state, 1));
    mark();
    check(belay_read(saved, rank, OBJECT, 1, (char *)state + 1, bytes - 1));
    mark();
    check(belay_detach(saved));
}

/* One for each step up to the one that was named. */
static void safepoints(void) {
    for (int64_t passed = 0, last = step; passed < last; passed++)
        check(belay_safepoint(belay, passed));
}

/* A contiguous tenth, at another place for every step, with no regard for the bounds of chunks. */
static void change_tenth(void) {
    size_t words = bytes / sizeof *state, from = word(0) % (words - words / 10);
    change_words(from, from + words / 10);
}

static void copy_state(void) {
    if (!copy) {
        copy = memset(map(bytes, MAP_SHARED), 1, bytes);
        began = now();
    }
    memcpy(copy, state, bytes);
}

static void compare_with_copy(void) {
    for (size_t i = 0, words = bytes / sizeof *state; i < words; i++)
        if (state[i] != copy[i])
            wrong_at(i);
}

static const char *file_in(const char *directory) {
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/plain-%d", directory, rank);
    return path;
}

static void write_tmpfs(void) {
    close(write_state(file_in(tmpfs_directory), bytes));
}

static void stream_to_tmpfs(void) {
    close(write_state(file_in(tmpfs_directory), SMALL_WRITE));
}

static void write_disk(void) {
    int fd = write_state(file_in(disk_directory), bytes);
    require(fsync(fd) == 0 && close(fd) == 0, disk_directory);
}

static void read_disk(void) {
    read_state(file_in(disk_directory));
}

static int evict_file(const char *path, const struct stat *status, int kind) {
    (void)status;
    int fd = kind == FTW_F ? open(path, O_RDONLY) : -1;
    if (fd >= 0) {
        require(fdatasync(fd) == 0 && posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0, path);
        close(fd);
    }
    return 0;
}

/* Drops from the page cache all that is beside the disk directory, which is where the store is. */
static void evict(void) {
    require(chdir(disk_directory) == 0 && ftw("..", evict_file, 16) == 0, disk_directory);
}

int main(int argc, char **argv) {
    static const operation_t operations[] = {
        {"attach", attach},
        {"restore", restore},
        {"checkpoint", checkpoint},
        {"stream", stream},
        {"read", read_object},
        {"safepoints", safepoints},
        {"change-tenth", change_tenth},
        {"memcpy", copy_state},
        {"compare", compare_with_copy},
        {"write-tmpfs", write_tmpfs},
        {"stream-tmpfs", stream_to_tmpfs},
        {"write-disk", write_disk},
        {"read-disk", read_disk},
        {"evict", evict},
        {NULL, NULL},
    };
    const char *number = getenv("BELAY_RANK");
    rank = number ? atoi(number) : 0;
    return serve(argc, argv, operations, read_line);
}
