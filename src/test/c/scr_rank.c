/* SCR as a peer of `belay bench checkpoint`. src/test/lab/peer starts it, and holds its settings. */
#include "peer.h"

#include <scr.h>

static const char *routed_file(const char *checkpoint) {
    static char routed[SCR_MAX_FILENAME];
    char *wanted;
    require(asprintf(&wanted, "%s/%s/rank-%d", disk_directory, checkpoint, rank) > 0, "asprintf");
    require(SCR_Route_file(wanted, routed) == SCR_SUCCESS, "SCR_Route_file");
    free(wanted);
    return routed;
}

/*
 * SCR has no call that waits for a flush in the background, so it is set to flush, with fsync, as the output completes.
 * The first mark comes before that: a rank that flushed in the background would be blocked for at least as long.
 */
static void checkpoint(void) {
    char name[32];
    snprintf(name, sizeof name, "step-%" PRId64, step);
    require(SCR_Start_output(name, SCR_FLAG_CHECKPOINT) == SCR_SUCCESS, "SCR_Start_output");
    close(write_state(routed_file(name), bytes));
    mark();
    require(SCR_Complete_output(1) == SCR_SUCCESS, "SCR_Complete_output");
    mark();
}

static void restore(void) {
    require(SCR_Init() == SCR_SUCCESS, "SCR_Init");
    mark();
    int found;
    char name[SCR_MAX_FILENAME];
    require(SCR_Have_restart(&found, name) == SCR_SUCCESS, "SCR_Have_restart");
    if (found) {
        require(SCR_Start_restart(name) == SCR_SUCCESS, "SCR_Start_restart");
        read_state(routed_file(name));
        require(SCR_Complete_restart(1) == SCR_SUCCESS, "SCR_Complete_restart");
    }
    mark();
}

static void finish(void) {
    require(SCR_Finalize() == SCR_SUCCESS, "SCR_Finalize");
}

int main(int argc, char **argv) {
    return serve_under_mpi(argc, argv, checkpoint, restore, finish);
}
