/* A call to the agent: the request goes out, and the rank does as it is told until the result comes. */
#ifndef BELAY_CALL_H
#define BELAY_CALL_H

#include "handle.h"

/* Not a public result: there is no agent now, or it went away during the call. */
enum { CALL_NO_AGENT = -100 };

/* How long a call that cannot do without the agent waits for it to come back. */
enum { AGENT_PATIENCE_MS = 10 * 60 * 1000 };

/* Where a call's answer goes. Each may be null. */
struct reply {
    int64_t *value;
    struct frame *data;
    const struct regions *target; /* of its copies, in place of the protected regions, which it then does not touch */
};

#define NO_REGIONS (&(const struct regions){0})

/* Clears the request. Waits up to patience_ms for a connection. */
int call_with(belay_t *, struct frame *request, int patience_ms, struct reply);

/* The same for a call that cannot do without the agent: it is made again if the agent restarts. */
int call_patiently(belay_t *, struct frame *request, struct reply);

/* The error that the agent turned this rank away with. */
int call_verdict(belay_t *);

void call_close_port(belay_t *);

#endif
