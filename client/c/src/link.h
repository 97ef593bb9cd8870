/* The connection to the agent, and the thread that keeps it. */
#ifndef BELAY_LINK_H
#define BELAY_LINK_H

#include "handle.h"

/* Connects and starts the link thread. Returns BELAY_OK or an error. */
int link_start(belay_t *);
void link_stop(belay_t *);

/* Sends the frame and clears it. On failure, returns -errno and drops the connection, to be made anew. */
int link_send(belay_t *, struct frame *);

/* Tells the agent how many bytes the next capture will have. */
void link_expect(belay_t *);

/* Waits up to timeout_ms for the link to be up or refused, and returns its state. */
enum link_state link_await(belay_t *, int timeout_ms);

/* The same for as long as the agent is heard from. */
enum link_state link_await_admission(belay_t *, int silence_ms);

/* The agent's next frame for the call in progress, to be cleared and freed; null if the link is lost. */
struct frame *link_next(belay_t *);

/* Has the link thread pass these on, once there is an agent. It is async-signal-safe. */
int link_request(belay_t *, unsigned requests);

#endif
