/*
 * Gravitating bodies under MPI, with two collectives in every step. Belay needs no hook into MPI: all ranks capture
 * at the same step, and no message is in flight at the safe point.
 *
 *     BELAY_JOB=stars mpiexec -n 4 nbody STEPS
 *
 * The motion is chaotic, so one wrong bit in a restored state would show in the final energy.
 */
#include <belay.h>

#include <inttypes.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { BODIES = 256 }; /* for each rank */

static struct { double position[BODIES][3], velocity[BODIES][3]; } state;

static belay_t *belay;
static int rank, ranks;

static int check(int result) {
    if (result < 0) {
        fprintf(stderr, "nbody: %s\n", belay_error());
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    return result;
}

static int64_t restore(void) {
    int64_t step;
    if (check(belay_restore(belay, &step)) == BELAY_FRESH) {
        srand48(rank);
        for (int i = 0; i < BODIES; i++)
            for (int axis = 0; axis < 3; axis++) {
                state.position[i][axis] = drand48();
                state.velocity[i][axis] = 0;
            }
    } else if (rank == 0) {
        printf("resumed at step %" PRId64 "\n", step);
    }
    return step;
}

static void advance(double (*all)[3]) {
    MPI_Allgather(state.position, BODIES * 3, MPI_DOUBLE, all, BODIES * 3, MPI_DOUBLE, MPI_COMM_WORLD);

    double pull[BODIES][3] = {{0}}, strongest = 1;
    for (int i = 0; i < BODIES; i++) {
        for (int j = 0; j < BODIES * ranks; j++) {
            double gap[3], softened = 1e-3;
            for (int axis = 0; axis < 3; axis++) {
                gap[axis] = all[j][axis] - state.position[i][axis];
                softened += gap[axis] * gap[axis];
            }
            double scale = 1 / (softened * sqrt(softened) * BODIES * ranks);
            for (int axis = 0; axis < 3; axis++)
                pull[i][axis] += gap[axis] * scale;
        }
        strongest = fmax(strongest, fabs(pull[i][0]) + fabs(pull[i][1]) + fabs(pull[i][2]));
    }

    /* All ranks take the time step that the hardest pulled body needs. */
    MPI_Allreduce(MPI_IN_PLACE, &strongest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    double dt = 0.01 / sqrt(strongest);
    for (int i = 0; i < BODIES; i++)
        for (int axis = 0; axis < 3; axis++) {
            state.velocity[i][axis] += pull[i][axis] * dt;
            state.position[i][axis] += state.velocity[i][axis] * dt;
        }
}

static void report_energy(void) {
    double mine = 0, total;
    for (int i = 0; i < BODIES; i++)
        for (int axis = 0; axis < 3; axis++)
            mine += state.velocity[i][axis] * state.velocity[i][axis] / (2 * BODIES * ranks);
    MPI_Reduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("kinetic energy %.17g\n", total);
}

int main(int argc, char **argv) {
    int64_t steps = argc == 2 ? atoll(argv[1]) : 0;
    if (steps < 1) {
        fprintf(stderr, "usage: nbody STEPS\n");
        return 2;
    }
    MPI_Init(&argc, &argv);
    setvbuf(stdout, NULL, _IOLBF, BUFSIZ);

    /* Belay reads the rank and the rank count that mpiexec put in the environment. */
    check(belay_attach(NULL, -1, -1, &belay));
    rank = belay_rank(belay);
    ranks = belay_ranks(belay);
    check(belay_protect(belay, "bodies", &state, sizeof state));

    double(*all)[3] = calloc((size_t)ranks, sizeof state.position);
    if (!all)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

    int64_t step = restore();
    for (time_t reported = 0; step < steps;) {
        int result = check(belay_safepoint(belay, step));
        if (result == BELAY_STOP) {
            MPI_Finalize(); /* every rank is told to stop at this same step */
            return BELAY_EXIT_STOPPED;
        }
        if (result == BELAY_RESTART) {
            step = restore();
            continue;
        }
        advance(all);
        step++;
        if (rank == 0 && time(NULL) != reported) {
            reported = time(NULL);
            printf("step %" PRId64 "\n", step);
        }
    }

    report_energy();
    free(all);
    check(belay_detach(belay));
    MPI_Finalize();
    return EXIT_SUCCESS;
}
