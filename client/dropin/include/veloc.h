/* VeloC's C interface, on Belay. Link with -lveloc-client. The manual's page on VeloC and SCR has what differs. */
#ifndef BELAY_VELOC_H
#define BELAY_VELOC_H

#include <mpi.h>
#include <stddef.h>
#include <string.h>

#define VELOC_SUCCESS  0
#define VELOC_FAILURE  (-1)
#define VELOC_MAX_NAME 1024

/* Which regions a selective call takes: all, those that it lists, or those that it does not. */
#define VELOC_CKPT_ALL     0
#define VELOC_CKPT_SOME    1
#define VELOC_CKPT_REST    2
#define VELOC_RECOVER_ALL  VELOC_CKPT_ALL
#define VELOC_RECOVER_SOME VELOC_CKPT_SOME
#define VELOC_RECOVER_REST VELOC_CKPT_REST

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

int VELOC_Init(MPI_Comm ranks, const char *settings_file);
int VELOC_Init_single(unsigned int process, const char *settings_file);
int VELOC_Finalize(int drain);

/* A checkpoint takes the regions that were protected under its name, or if there are none, those without a name. */
int VELOC_Mem_protect(int id, void *address, size_t elements, size_t element_bytes);
int VELOC_Mem_unprotect(int id);
int VELOC_Mem_clear(void);
int VELOC_Region_protect(int id, void *address, size_t elements, size_t element_bytes, const char *name);
int VELOC_Region_unprotect(int id, const char *name);
int VELOC_Region_clear(const char *name);

int VELOC_Checkpoint(const char *name, int version);
int VELOC_Checkpoint_begin(const char *name, int version);
int VELOC_Checkpoint_mem(void);
int VELOC_Checkpoint_selective(int mode, int *ids, int count);
int VELOC_Checkpoint_end(int valid);
int VELOC_Checkpoint_wait(void);
int VELOC_Checkpoint_finished(void);

/* The highest version that is at most this one, or with 0 the highest of all; else VELOC_FAILURE. */
int VELOC_Restart_test(const char *name, int version);
int VELOC_Restart(const char *name, int version);
int VELOC_Restart_begin(const char *name, int version);
int VELOC_Recover_size(int id);
int VELOC_Recover_mem(void);
int VELOC_Recover_selective(int mode, int *ids, int count);
int VELOC_Restart_end(int valid);

/* Between a begin and its end: the path to use for a file. `routed` has room for VELOC_MAX_NAME bytes. */
int VELOC_Route_file(const char *original, char *routed);
int VELOC_Cleanup(const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
