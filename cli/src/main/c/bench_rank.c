/*
 * One rank of `belay bench checkpoint`.
 *
 *     bench-rank BYTES TMPFS_DIR DISK_DIR
 *
 * It reads lines of "OPERATION START NUMBER", begins the operation at START on the monotonic clock, so that all ranks
 * run it at once, and answers "= NANOSECONDS". NUMBER is a step, and names the state that belongs to that step.
 */
#define _GNU_SOURCE
#include <belay.h>

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define SECOND INT64_C(1000000000)

static belay_t *belay;
static uint64_t *state;
static void *mapped;
static size_t bytes;

static void require(int ok, const char *what) {
    if (!ok) {
        perror(what);
        exit(EXIT_FAILURE);
    }
}

static int check(int result) {
    if (result < 0) {
        fprintf(stderr, "%s\n", belay_error());
        exit(EXIT_FAILURE);
    }
    return result;
}

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

/* Incompressible, and different in every word for every step and rank. */
static uint64_t word(uint64_t salt, size_t index) {
    uint64_t x = (salt + index) * 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    return x ^ x >> 32;
}

static uint64_t salt_of(int64_t step) {
    return (uint64_t)step << 48 | (uint64_t)belay_rank(belay) << 38;
}

static void change(int64_t step) {
    uint64_t salt = salt_of(step);
    for (size_t i = 0, words = bytes / sizeof *state; i < words; i++)
        state[i] = word(salt, i);
}

static void verify(int64_t step) {
    uint64_t salt = salt_of(step);
    for (size_t i = 0, words = bytes / sizeof *state; i < words; i++)
        if (state[i] != word(salt, i)) {
            fprintf(stderr, "The restored state is wrong at byte %zu.\n", i * sizeof *state);
            exit(EXIT_FAILURE);
        }
}

/* Returns the file still open and already unlinked, so that freeing it can be left out of the time. */
static int write_file(const char *directory) {
    char *path;
    require(asprintf(&path, "%s/belay-bench-XXXXXX", directory) > 0, "asprintf");
    int fd = mkstemp(path);
    require(fd >= 0 && unlink(path) == 0, directory);
    free(path);
    for (size_t done = 0; done < bytes;) {
        ssize_t written = write(fd, (char *)state + done, bytes - done);
        require(written > 0, directory);
        done += (size_t)written;
    }
    return fd;
}

static void *map(int sharing) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    require(memory != MAP_FAILED, "mmap");
    return memset(memory, 1, bytes);
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: bench-rank BYTES TMPFS_DIR DISK_DIR\n");
        return 2;
    }
    bytes = strtoull(argv[1], NULL, 10);
    state = map(MAP_PRIVATE);
    mapped = map(MAP_SHARED);
    check(belay_attach(NULL, -1, -1, &belay));
    check(belay_protect(belay, "state", state, bytes));

    char operation[32];
    int64_t start, number;
    while (scanf("%31s %" SCNd64 " %" SCNd64, operation, &start, &number) == 3) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &(struct timespec){start / SECOND, start % SECOND}, NULL);
        int file = -1;
        int64_t began = now();
        if (!strcmp(operation, "change")) {
            change(number);
        } else if (!strcmp(operation, "verify")) {
            verify(number);
        } else if (!strcmp(operation, "memcpy")) {
            memcpy(mapped, state, bytes);
        } else if (!strcmp(operation, "tmpfs")) {
            file = write_file(argv[2]);
        } else if (!strcmp(operation, "fsync")) {
            file = write_file(argv[3]);
            require(fsync(file) == 0, argv[3]);
        } else if (!strcmp(operation, "checkpoint")) {
            check(belay_checkpoint(belay, number));
            int64_t ended = now();
            check(belay_wait(belay, BELAY_DURABLE));
            printf("= %" PRId64 "\n", ended - began); /* two answers: blocked, then until durable */
        } else if (!strcmp(operation, "restore")) {
            check(belay_restore(belay, NULL));
        } else if (!strcmp(operation, "safepoints")) {
            for (int64_t step = 0; step < number; step++)
                check(belay_safepoint(belay, step));
        } else {
            fprintf(stderr, "No such operation: %s\n", operation);
            return 2;
        }
        printf("= %" PRId64 "\n", now() - began);
        fflush(stdout);
        if (file >= 0)
            close(file);
    }
    return EXIT_SUCCESS;
}
