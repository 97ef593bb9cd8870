/*
 * What the ranks of `belay bench checkpoint` share, whichever library they save with: their state, and how they are
 * timed.
 *
 * A rank reads lines of "OPERATION START STEP", and begins the operation at START on the monotonic clock, so that all
 * ranks run it at once. It answers "= NANOSECONDS...", with one time for each mark that the operation made, or else
 * one for all of it. Every step has a state of its own.
 */
#ifndef BENCH_H
#define BENCH_H

#define _GNU_SOURCE
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SECOND     INT64_C(1000000000)
#define LINE_BYTES 128

typedef struct {
    const char *name;
    void (*run)(void);
} operation_t;

static int rank;
static uint64_t *state;
static size_t bytes;
static const char *tmpfs_directory, *disk_directory;
static int64_t step, began;
static char answer[LINE_BYTES];

static inline void require(int ok, const char *what) {
    if (!ok) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static inline int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static inline void mark(void) {
    size_t used = strlen(answer);
    snprintf(answer + used, sizeof answer - used, " %" PRId64, now() - began);
}

static inline void *map(size_t length, int sharing) {
    void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    return memory;
}

/* Incompressible, and different in every word for every step and rank. */
static inline uint64_t word(size_t index) {
    uint64_t x = (((uint64_t)step << 48 | (uint64_t)rank << 38) + index) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    return x ^ x >> 32;
}

static inline void change_words(size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        state[i] = word(i);
}

static inline void change(void) {
    change_words(0, bytes / sizeof *state);
}

static inline void wrong_at(size_t index) {
    fprintf(stderr, "The restored state is wrong at byte %zu.\n", index * sizeof *state);
    exit(EXIT_FAILURE);
}

static inline void verify(void) {
    for (size_t i = 0, words = bytes / sizeof *state; i < words; i++)
        if (state[i] != word(i))
            wrong_at(i);
}

/*
 * Keeps what came before out of the next time. It leaves the disk idle, and leaves free memory that has just been used:
 * a virtual machine gives its idle pages back to the host, and whoever takes such a page next pays several times over.
 */
static inline void settle(void) {
    int fd = open(disk_directory, O_RDONLY);
    require(fd >= 0 && syncfs(fd) == 0 && close(fd) == 0, disk_directory);
    volatile char *memory = map(2 * bytes, MAP_PRIVATE);
    madvise((void *)memory, 2 * bytes, MADV_HUGEPAGE);
    for (size_t at = 0; at < 2 * bytes; at += 4096)
        memory[at] = 1;
    munmap((void *)memory, 2 * bytes);
}

/* Writes the state to a new file, at most this many bytes a call, and returns the file open. */
static inline int write_state(const char *path, size_t piece) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(fd >= 0, path);
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(fd, (char *)state + done, bytes - done < piece ? bytes - done : piece);
        require(written > 0, path);
        done += (size_t)written;
    }
    return fd;
}

static inline void read_state(const char *path) {
    int fd = open(path, O_RDONLY);
    require(fd >= 0, path);
    for (size_t done = 0; done < bytes;) {
        ssize_t got = read(fd, (char *)state + done, bytes - done);
        require(got > 0, path);
        done += (size_t)got;
    }
    close(fd);
}

static inline const operation_t *find(const operation_t *operations, const char *name) {
    while (operations->name && strcmp(operations->name, name))
        operations++;
    return operations->name ? operations : NULL;
}

/* Runs operations, of a list that ends with a null name, until next_line says 0 or gives a line that is no command. */
static inline int serve(int argc, char **argv, const operation_t *own, int (*next_line)(char line[LINE_BYTES])) {
    static const operation_t shared[] = {{"change", change}, {"verify", verify}, {"settle", settle}, {NULL, NULL}};
    if (argc != 4) {
        fprintf(stderr, "usage: %s BYTES TMPFS_DIR DISK_DIR\n", argv[0]);
        return 2;
    }
    bytes = strtoull(argv[1], NULL, 10);
    tmpfs_directory = argv[2];
    disk_directory = argv[3];
    state = memset(map(bytes, MAP_PRIVATE), 1, bytes);

    char line[LINE_BYTES], name[32];
    int64_t start;
    while (next_line(line) && sscanf(line, "%31s %" SCNd64 " %" SCNd64, name, &start, &step) == 3) {
        const operation_t *operation = find(own, name);
        if (!operation && !(operation = find(shared, name))) {
            fprintf(stderr, "No such operation: %s\n", name);
            return 2;
        }
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){start / SECOND, start % SECOND}, NULL);
        *answer = 0;
        began = now();
        operation->run();
        if (!*answer)
            mark();
        /* One write, as a launcher merges the ranks' output. */
        dprintf(STDOUT_FILENO, "=%s\n", answer);
    }
    return EXIT_SUCCESS;
}

static inline int read_line(char line[LINE_BYTES]) {
    return fgets(line, LINE_BYTES, stdin) != NULL;
}

#endif
