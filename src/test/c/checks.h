/* For MPI programs that check a library's calls themselves. A phase is named by the first argument. */
#ifndef CHECKS_H
#define CHECKS_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;

#define IS(call, expected) is(__LINE__, #call, (call), (expected))

static void is(int line, const char *call, long found, long expected) {
    if (found != expected) {
        fprintf(stderr, "rank %d, line %d: %s is %ld, and not %ld\n", rank, line, call, found, expected);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static int write_number(const char *path, int number) {
    FILE *file = fopen(path, "w");
    return file && fprintf(file, "%d\n", number) > 0 && !fclose(file);
}

static int read_number(const char *path) {
    int number = -1;
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%d", &number) != 1)
        number = -1;
    return file && !fclose(file) ? number : -1;
}

/* Says so once all ranks are here, and waits to be killed. */
static void hang(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        dprintf(STDOUT_FILENO, "hanging\n");
    pause();
}

struct phase {
    const char *name;
    void (*run)(void);
};

static int run_phase(int argc, char **argv, const struct phase *phase) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (strcmp(phase->name, argv[1]) != 0)
        phase++;
    phase->run();
    return MPI_Finalize();
}

#endif
