/*
 * Heat diffusion on a square plate, by Jacobi iteration. Each rank owns a band of rows and swaps its edge rows with
 * its neighbours over VCs. Kill it at any moment and start it again: the result is the same, bit for bit.
 *
 *     heat SIZE STEPS OUTPUT
 *
 * OUTPUT gets the final SIZE x SIZE doubles; all ranks must see the same file.
 */
#include <belay.h>

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Rows 1 to `rows` are this rank's. Rows 0 and `rows + 1` are halos: a neighbour's edge row, or the cold outside. */
struct band {
    size_t size, first_row, rows;
    double *now, *next;
};

static belay_t *belay;
static int rank, ranks;

static int check(int result) {
    if (result < 0) {
        fprintf(stderr, "heat: %s\n", belay_error());
        exit(EXIT_FAILURE);
    }
    return result;
}

/* A scheduler sends SIGTERM before it evicts. The job then saves, and all its ranks stop at one step. */
static void save_and_stop(int signal) {
    (void)signal;
    belay_request(belay, BELAY_STOP);
}

static double *row(const struct band *band, size_t index) {
    return band->now + index * band->size;
}

static size_t row_bytes(const struct band *band) {
    return band->size * sizeof(double);
}

/* The band's own rows are the whole state: halos are fetched anew in every step. */
static void protect(const struct band *band) {
    check(belay_protect(belay, "plate", row(band, 1), band->rows * row_bytes(band)));
}

/* Returns the step to go on from: a checkpoint's, or 0 with a plate of hot and cold patches. */
static int64_t restore(const struct band *band) {
    int64_t step;
    if (check(belay_restore(belay, &step)) == BELAY_FRESH) {
        for (size_t y = 0; y < band->rows; y++)
            for (size_t x = 1; x + 1 < band->size; x++)
                row(band, y + 1)[x] = 20 + (double)(((band->first_row + y) / 7 * 31 + x / 11 * 17) % 80);
    } else if (rank == 0) {
        printf("resumed at step %" PRId64 "\n", step);
    }
    return step;
}

/* Returns BELAY_OK, or BELAY_RESTART if the job rolls back meanwhile. */
static int swap_halos(const struct band *band) {
    const struct {
        int neighbour;
        double *edge, *halo;
    } sides[] = {{rank - 1, row(band, 1), row(band, 0)}, {rank + 1, row(band, band->rows), row(band, band->rows + 1)}};
    int first = rank == 0, last = rank < ranks - 1, result = BELAY_OK;

    for (int i = first; i <= last && result == BELAY_OK; i++)
        result = check(belay_send(belay, sides[i].neighbour, sides[i].edge, row_bytes(band)));
    for (int i = first; i <= last && result == BELAY_OK; i++) {
        int from = sides[i].neighbour;
        size_t bytes;
        result = check(belay_recv(belay, &from, sides[i].halo, row_bytes(band), &bytes, BELAY_FOREVER));
    }
    return result;
}

static void diffuse(struct band *band) {
    for (size_t y = 1; y <= band->rows; y++) {
        const double *above = row(band, y - 1), *here = row(band, y), *below = row(band, y + 1);
        double *out = band->next + y * band->size;
        for (size_t x = 1; x + 1 < band->size; x++)
            out[x] = here[x] + 0.2 * (above[x] + below[x] + here[x - 1] + here[x + 1] - 4 * here[x]);
    }
    double *old = band->now;
    band->now = band->next;
    band->next = old;
    protect(band); /* the state has moved to the other buffer */
}

static void report_progress(int64_t step) {
    static time_t reported;
    if (rank == 0 && time(NULL) != reported) {
        reported = time(NULL);
        printf("step %" PRId64 "\n", step);
    }
}

static void write_result(const struct band *band, const char *path) {
    int fd = open(path, O_WRONLY | O_CREAT, 0666);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
    if (!file || ftruncate(fd, (off_t)(band->size * row_bytes(band))) != 0 ||
        fseeko(file, (off_t)(band->first_row * row_bytes(band)), SEEK_SET) != 0 ||
        fwrite(row(band, 1), row_bytes(band), band->rows, file) != band->rows || fclose(file) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    int size = argc == 4 ? atoi(argv[1]) : 0;
    int64_t steps = argc == 4 ? atoll(argv[2]) : 0;
    if (size < 3 || steps < 1) {
        fprintf(stderr, "usage: heat SIZE STEPS OUTPUT\n");
        return 2;
    }
    setlinebuf(stdout);

    /* The job's name, this rank and the rank count come from the environment. */
    check(belay_attach(NULL, -1, -1, &belay));
    signal(SIGTERM, save_and_stop);
    rank = belay_rank(belay);
    ranks = belay_ranks(belay);

    struct band band = {.size = (size_t)size};
    band.first_row = band.size * (size_t)rank / (size_t)ranks;
    band.rows = band.size * (size_t)(rank + 1) / (size_t)ranks - band.first_row;
    band.now = calloc(band.rows + 2, row_bytes(&band));
    band.next = calloc(band.rows + 2, row_bytes(&band));
    if (size < ranks || !band.now || !band.next) {
        fprintf(stderr, "heat: cannot share a plate of size %d among %d ranks\n", size, ranks);
        return EXIT_FAILURE;
    }

    protect(&band);
    int64_t step = restore(&band);
    while (step < steps) {
        /* Checkpoints happen here, whenever an operator or the job's interval asks for one. */
        int result = check(belay_safepoint(belay, step));
        if (result == BELAY_STOP)
            return BELAY_EXIT_STOPPED;
        if (result == BELAY_RESTART || swap_halos(&band) == BELAY_RESTART) {
            step = restore(&band);
            continue;
        }
        diffuse(&band);
        report_progress(++step);
    }

    write_result(&band, argv[3]);
    signal(SIGTERM, SIG_IGN);
    check(belay_detach(belay));
    free(band.now);
    free(band.next);
    return EXIT_SUCCESS;
}
