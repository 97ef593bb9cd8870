/*
 * One program for every interface: with -DBELAY, -DVELOC or -DSCR, or else with write and fsync.
 *
 *   solver MODE BYTES REGIONS ROUNDS STRIDE PASSES DIR
 *
 * Each round changes every STRIDE-th word, computes for PASSES sweeps, and checkpoints. It prints seconds, of the
 * slowest rank:
 *
 *   each      waits until each is durable     the medians of blocked, and of until durable
 *   solve     does so only before the next    the whole time
 *   none      takes no checkpoint             the whole time
 *   restore   checks the last round's state   from the library's start until it has that
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), (void)MPI_Abort(MPI_COMM_WORLD, 1)))

static int rank, regions;
static size_t bytes;
static uint64_t *state;
static const char *folder;

static inline char *region(int id) {
    return (char *)state + bytes / (size_t)regions * (size_t)id;
}
static inline size_t region_bytes(int id) {
    return (size_t)((id + 1 < regions ? region(id + 1) : (char *)state + bytes) - region(id));
}

static inline const char *file_of(int round) {
    static char path[4096];
    snprintf(path, sizeof path, "%s/%d-%d", folder, round, rank);
    return path;
}

/* Returns the file open. */
static inline int transfer(const char *path, int writing) {
    int file = open(path, writing ? O_WRONLY | O_CREAT | O_TRUNC : O_RDONLY, 0600);
    for (int id = 0; id < regions; id++)
        for (ssize_t done = 0, part, all = (ssize_t)region_bytes(id); done < all; done += part)
            MUST((part = writing ? write(file, region(id) + done, (size_t)(all - done))
                                 : read(file, region(id) + done, (size_t)(all - done))) > 0);
    return file;
}

#if defined BELAY
#include <belay.h>
static belay_t *b;
static void begin(int round) {
    MUST(belay_attach(NULL, -1, -1, &b) == BELAY_OK);
    for (int id = 0; id < regions; id++) {
        char name[16];
        snprintf(name, sizeof name, "%d", id);
        MUST(belay_protect(b, name, region(id), region_bytes(id)) == BELAY_OK);
    }
    MUST(belay_restore(b, NULL) == (round ? BELAY_OK : BELAY_FRESH));
}
static void save(int round) {
    MUST(belay_checkpoint(b, round) == BELAY_OK);
}
static void await(void) {
    MUST(belay_wait(b, BELAY_DURABLE) == BELAY_OK);
}
static void resume(void) {
}
static void end(void) {
    belay_detach(b);
}
#elif defined VELOC
#include <veloc.h>
static void begin(int round) {
    MUST(VELOC_Init(MPI_COMM_WORLD, "veloc.cfg") == VELOC_SUCCESS);
    for (int id = 0; id < regions; id++)
        MUST(VELOC_Mem_protect(id, region(id), region_bytes(id), 1) == VELOC_SUCCESS);
    int version = VELOC_Restart_test("solver", 0);
    MUST(!round || VELOC_Restart("solver", version) == VELOC_SUCCESS);
}
static void save(int round) {
    MUST(VELOC_Checkpoint("solver", round) == VELOC_SUCCESS);
}
/* VeloC leaves its copy in the page cache. */
static void await(void) {
    int disk = open(folder, O_RDONLY);
    MUST(VELOC_Checkpoint_wait() == VELOC_SUCCESS && !syncfs(disk) && !close(disk));
}
static void resume(void) {
}
static void end(void) {
    VELOC_Finalize(1);
}
#elif defined SCR
#include <scr.h>
static char routed[SCR_MAX_FILENAME];
static void resume(void) {
    MUST(SCR_Init() == SCR_SUCCESS);
}
static void begin(int round) {
    int have;
    resume();
    MUST(SCR_Have_restart(&have, NULL) == SCR_SUCCESS && have == !!round);
    if (have)
        MUST(!SCR_Start_restart(NULL) && !SCR_Route_file(file_of(round), routed) && !close(transfer(routed, 0)) &&
             !SCR_Complete_restart(1));
}
static void save(int round) {
    MUST(!SCR_Start_output(NULL, SCR_FLAG_CHECKPOINT) && !SCR_Route_file(file_of(round), routed) &&
         !close(transfer(routed, 1)) && !SCR_Complete_output(1));
}
/* No other call waits for a flush. */
static void await(void) {
    MUST(SCR_Finalize() == SCR_SUCCESS);
}
static void end(void) {
    await();
}
#else
static int written;
static void begin(int round) {
    MUST(!round || !close(transfer(file_of(round), 0)));
}
static void save(int round) {
    written = transfer(file_of(round), 1);
}
static void await(void) {
    MUST(!fsync(written) && !close(written));
}
static void resume(void) {
}
static void end(void) {
}
#endif

static uint64_t word(size_t index, int round) {
    uint64_t x = (((uint64_t)round << 52 | (uint64_t)rank << 40) + index) * 0x9e3779b97f4a7c15u;
    return (x ^ x >> 32) * 0xd6e8feb86659fd93u;
}

/* It does not spin, as there may be more ranks than cores. */
static double slowest(double own) {
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD, &request);
    for (int done; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(200);
    return own;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *times, int count) {
    qsort(times, (size_t)count, sizeof *times, compare);
    return times[count / 2];
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MUST(argc == 8);
    int each = !strcmp(argv[1], "each"), solving = !strcmp(argv[1], "solve"), restoring = !strcmp(argv[1], "restore");
    int rounds = atoi(argv[4]), passes = atoi(argv[6]);
    bytes = strtoull(argv[2], NULL, 10);
    regions = atoi(argv[3]);
    folder = argv[7];
    size_t words = bytes / sizeof *state, stride = strtoull(argv[5], NULL, 10);
    MUST(state = malloc(bytes));
    for (size_t i = 0; i < words; i++)
        state[i] = word(i, restoring ? -1 : 0);

    slowest(0);
    double start = MPI_Wtime(), blocked[rounds], durable[rounds];
    begin(restoring ? rounds : 0);
    double restored = MPI_Wtime() - start;
    for (size_t i = 0; restoring && i < words; i++)
        MUST(state[i] == word(i, i % stride ? 0 : rounds));
    for (int round = 1; !restoring && round <= rounds; round++) {
        for (int pass = 0; pass <= passes; pass++)
            for (size_t i = 0; i < words; i += stride)
                ((volatile uint64_t *)state)[i] = word(i, round);
        slowest(0);
        if (solving && round > 1)
            await(), resume();
        double before = MPI_Wtime();
        if (each || solving)
            save(round);
        double after = MPI_Wtime();
        if (each) {
            await();
            durable[round - 1] = slowest(MPI_Wtime() - before);
            blocked[round - 1] = slowest(after - before);
            resume();
        }
    }
    if (solving)
        await(), resume();
    double whole = slowest(restoring ? restored : MPI_Wtime() - start);
    end();
    if (rank == 0)
        printf("= %f %f\n", each ? median(blocked, rounds) : whole, each ? median(durable, rounds) : 0);
    return MPI_Finalize();
}
