/* A rank of `belay bench checkpoint --peer` under MPI. Its operations "checkpoint" and "restore" mark as bench-rank's
 * do. */
#ifndef PEER_H
#define PEER_H

#include "../../../cli/src/main/c/bench.h"

#include <mpi.h>

/* Only rank 0 has standard input. The others sleep between polls: a blocking call would spin on a core that is needed.
 */
static inline int share_line(char line[LINE_BYTES]) {
    if (rank == 0 && !read_line(line))
        *line = 0;
    MPI_Request request;
    MPI_Ibcast(line, LINE_BYTES, MPI_CHAR, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(2000);
    return *line;
}

static inline int serve_under_mpi(int argc, char **argv, void (*checkpoint)(void), void (*restore)(void),
                                  void (*finish)(void)) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const operation_t operations[] = {{"checkpoint", checkpoint}, {"restore", restore}, {NULL, NULL}};
    int status = serve(argc, argv, operations, share_line);
    if (status == EXIT_SUCCESS)
        finish();
    MPI_Finalize();
    return status;
}

#endif
