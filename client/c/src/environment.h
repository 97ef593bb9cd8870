/* What a rank learns from its environment. The agent, not the library, interprets the launcher's variables. */
#ifndef BELAY_ENVIRONMENT_H
#define BELAY_ENVIRONMENT_H

#include "frame.h"

/* The agent's socket, to be freed; or null, with the error recorded. */
char *environment_socket(void);

/* Appends the token, then each variable that may name the job, the rank or the launch. */
void environment_describe(struct frame *);

#endif
