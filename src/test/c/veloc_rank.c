/* VeloC as a peer of `belay bench checkpoint`. src/test/lab/peer starts it, and holds its settings. */
#include "peer.h"

#include <veloc.h>

#include <limits.h>

#define NAME "bench"

static void sync_path(const char *path) {
    int fd = open(path, O_RDONLY);
    require(fd >= 0 && fsync(fd) == 0 && close(fd) == 0, path);
}

static void checkpoint(void) {
    require(VELOC_Checkpoint(NAME, (int)step) == VELOC_SUCCESS, "VELOC_Checkpoint");
    mark();
    require(VELOC_Checkpoint_wait() == VELOC_SUCCESS, "VELOC_Checkpoint_wait");
    /* VeloC leaves its copy in the page cache. */
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/" NAME "-%d-%d.dat", disk_directory, rank, (int)step);
    sync_path(path);
    sync_path(disk_directory);
    mark();
}

static void restore(void) {
    require(VELOC_Init(MPI_COMM_WORLD, getenv("VELOC_SETTINGS")) == VELOC_SUCCESS, "VELOC_Init");
    require(VELOC_Mem_protect(0, state, bytes, 1) == VELOC_SUCCESS, "VELOC_Mem_protect");
    mark();
    int version = VELOC_Restart_test(NAME, 0);
    require(version <= 0 || VELOC_Restart(NAME, version) == VELOC_SUCCESS, "VELOC_Restart");
    mark();
}

static void finish(void) {
    require(VELOC_Finalize(0) == VELOC_SUCCESS, "VELOC_Finalize");
}

int main(int argc, char **argv) {
    return serve_under_mpi(argc, argv, checkpoint, restore, finish);
}
