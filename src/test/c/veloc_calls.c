/* Each call of veloc.h, with two ranks. Its phases run in order, in a folder that has veloc.cfg. */
#include "checks.h"

#include <veloc.h>

#define OK(call)    IS(call, VELOC_SUCCESS)
#define FAILS(call) IS(call, VELOC_FAILURE)

enum { CELLS = 400000 };

static int counter, grid[CELLS], other;
static char routed[VELOC_MAX_NAME];

static void fill(int version) {
    counter = version;
    for (int i = 0; i < CELLS; i++)
        grid[i] = version * i + rank;
}

static void verify(int version) {
    IS(counter, version);
    for (int i = 0; i < CELLS; i++)
        IS(grid[i], version * i + rank);
}

static void begin(void) {
    OK(VELOC_Init(MPI_COMM_WORLD, "veloc.cfg"));
    OK(VELOC_Mem_protect(0, &counter, 1, sizeof counter));
    OK(VELOC_Mem_protect(7, grid, CELLS, sizeof *grid));
    OK(VELOC_Region_protect(0, &other, 1, sizeof other, "own"));
}

static void save(void) {
    FAILS(VELOC_Mem_protect(0, &counter, 1, sizeof counter));
    begin();
    FAILS(VELOC_Restart_test("heat", 0));
    FAILS(VELOC_Checkpoint("no good", 1));
    FAILS(VELOC_Checkpoint_mem());
    for (int version = 10; version <= 30; version += 10) {
        fill(version);
        OK(VELOC_Checkpoint("heat", version));
        OK(VELOC_Checkpoint_wait());
    }
    OK(VELOC_Checkpoint_finished());

    OK(VELOC_Checkpoint_begin("part", 1));
    FAILS(VELOC_Checkpoint_begin("part", 2));
    FAILS(VELOC_Checkpoint_wait());
    OK(VELOC_Checkpoint_selective(VELOC_CKPT_REST, (int[]){7}, 1));
    counter = -1;
    OK(VELOC_Checkpoint_end(1));

    other = 5;
    OK(VELOC_Checkpoint("own", 1));

    OK(VELOC_Checkpoint_begin("file", 3));
    OK(VELOC_Route_file("data/saved.txt", routed));
    IS(write_number(routed, 300 + rank), 1);
    OK(VELOC_Checkpoint_end(1));
    OK(VELOC_Checkpoint_wait());
    hang();
}

static void recover(void) {
    begin();
    IS(VELOC_Restart_test("heat", 0), 30);
    IS(VELOC_Restart_test("heat", 29), 20);
    FAILS(VELOC_Restart_test("heat", 19)); /* max_versions is 2 */
    FAILS(VELOC_Restart("heat", 25));
    OK(VELOC_Restart("heat", 20));
    verify(20);

    OK(VELOC_Restart_begin("heat", 30));
    IS(VELOC_Recover_size(7), sizeof grid);
    IS(VELOC_Recover_size(8), 0);
    OK(VELOC_Recover_selective(VELOC_RECOVER_SOME, (int[]){0}, 1));
    IS(grid[1], 20 + rank);
    OK(VELOC_Recover_selective(VELOC_RECOVER_REST, (int[]){0}, 1));
    OK(VELOC_Restart_end(1));
    verify(30);

    counter = 0;
    OK(VELOC_Restart_begin("part", VELOC_Restart_test("part", 0)));
    IS(VELOC_Recover_size(7), 0);
    OK(VELOC_Recover_mem());
    OK(VELOC_Restart_end(1));
    IS(counter, 30);

    OK(VELOC_Restart("own", 1));
    IS(other, 5);
    OK(VELOC_Region_unprotect(0, "own"));
    FAILS(VELOC_Region_unprotect(0, "own"));
    OK(VELOC_Region_clear("own"));

    OK(VELOC_Restart_begin("file", 3));
    OK(VELOC_Route_file("data/saved.txt", routed));
    IS(read_number(routed), 300 + rank);
    OK(VELOC_Restart_end(1));

    OK(VELOC_Mem_unprotect(7));
    FAILS(VELOC_Restart("heat", 30));
    OK(VELOC_Mem_protect(7, grid, CELLS - 1, sizeof *grid));
    FAILS(VELOC_Restart("heat", 30));
    OK(VELOC_Mem_clear());
    OK(VELOC_Cleanup("heat"));
    OK(VELOC_Finalize(1));
}

static void invalidate(void) {
    begin();
    OK(VELOC_Checkpoint_begin("heat", 40));
    OK(VELOC_Checkpoint_mem());
    IS(VELOC_Checkpoint_end(rank != 1), rank == 1 ? VELOC_FAILURE : VELOC_SUCCESS);
    FAILS(VELOC_Checkpoint_wait());
    IS(VELOC_Restart_test("heat", 0), 30);
    OK(VELOC_Restart_begin("heat", 30));
    FAILS(VELOC_Restart_end(rank != 1));
    IS(VELOC_Restart_test("heat", 0), 20);
    OK(VELOC_Finalize(0));
}

static void fall_back(void) {
    begin();
    OK(VELOC_Restart("heat", VELOC_Restart_test("heat", 0)));
    verify(20);
    OK(VELOC_Finalize(0));
}

static void single(void) {
    OK(VELOC_Init_single(100 + (unsigned)rank, "veloc.cfg"));
    OK(VELOC_Mem_protect(0, &counter, 1, sizeof counter));
    for (counter = 1; counter <= 1 + rank; counter++)
        OK(VELOC_Checkpoint("alone", counter));
    OK(VELOC_Checkpoint_wait());
    OK(VELOC_Restart("alone", VELOC_Restart_test("alone", 0)));
    IS(counter, 1 + rank);
    OK(VELOC_Finalize(1));
}

int main(int argc, char **argv) {
    static const struct phase PHASES[] = {
        {"save", save}, {"recover", recover}, {"invalidate", invalidate}, {"fall-back", fall_back}, {"single", single}};
    return run_phase(argc, argv, PHASES);
}
