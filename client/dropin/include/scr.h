/* SCR's C interface, on Belay. Link with -lscr. The manual's page on VeloC and SCR has what differs. */
#ifndef BELAY_SCR_H
#define BELAY_SCR_H

/* The release whose interface this is. */
#define SCR_MAJOR_VERSION "3"
#define SCR_MINOR_VERSION "1"
#define SCR_PATCH_VERSION "0"
#define SCR_VERSION       "v3.1.0"

#define SCR_SUCCESS      0
#define SCR_MAX_FILENAME 1024

#define SCR_FLAG_NONE       0
#define SCR_FLAG_CHECKPOINT 1
#define SCR_FLAG_OUTPUT     2

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* All ranks of MPI_COMM_WORLD make each call together, but for SCR_Route_file and SCR_Get_version. */
int SCR_Init(void);
int SCR_Finalize(void);
char *SCR_Get_version(void);

/* "KEY=VALUE" sets, "KEY=" unsets, and "KEY" gives the value, to be freed. */
const char *SCR_Config(const char *setting);
const char *SCR_Configf(const char *format, ...);

int SCR_Need_checkpoint(int *needed);
int SCR_Should_exit(int *should);

int SCR_Start_output(const char *name, int flags);
int SCR_Complete_output(int valid);
int SCR_Start_checkpoint(void);
int SCR_Complete_checkpoint(int valid);

/* Names and paths that are given out need room for SCR_MAX_FILENAME bytes. */
int SCR_Have_restart(int *have, char *name);
int SCR_Start_restart(char *name);
int SCR_Complete_restart(int valid);
int SCR_Route_file(const char *original, char *routed);

int SCR_Current(const char *name);
int SCR_Drop(const char *name);
int SCR_Delete(const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
