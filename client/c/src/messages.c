/* Sending and receiving over VCs. The port moves the bytes; the agent is asked only when the port says so. */
#include "call.h"
#include "link.h"
#include "port.h"

#include <errno.h>

enum port_condition { PORT_MISSING, PORT_WORKING, PORT_BROKEN };

/*
 * Asks the agent for a port, why it wants this rank, or what becomes of a job whose VC has failed. BELAY_OK means:
 * try the port again.
 */
static int consult(belay_t *b, int peer, bool broken, int timeout_ms) {
    /* Set before port_stale is read, so that a message left with a dead agent is never unknown to the next. */
    b->messaged = true;
    if (b->port_stale)
        call_close_port(b);
    struct frame request = {.type = FRAME_POLL};
    frame_put32(&request, !b->port ? PORT_MISSING : broken ? PORT_BROKEN : PORT_WORKING);
    frame_put32(&request, peer);
    frame_put32(&request, timeout_ms);
    frame_put_text(&request, b->port && broken ? port_reason(b->port) : NULL);
    /* The agent nudges again after its result if it still wants this rank. */
    b->interrupt = 0;
    int code =
        call_with(b, &request, timeout_ms < 0 ? AGENT_PATIENCE_MS : timeout_ms, (struct reply){.target = NO_REGIONS});
    if (code != CALL_NO_AGENT)
        return code;
    if (timeout_ms >= 0)
        return BELAY_TIMEOUT;
    return link_await(b, AGENT_PATIENCE_MS) == LINK_DOWN
               ? fail(BELAY_E_UNREACHABLE, "the agent at %s did not come back", b->socket_path)
               : BELAY_OK;
}

static inline bool usable(belay_t *b) {
    return b->port && !b->port_stale;
}

/* What a send or receive that did not succeed comes to. BELAY_OK means: try again. */
static int setback(belay_t *b, int peer, int result, int too_large, int timeout_ms) {
    switch (result) {
    case PORT_TIMEOUT:
        return BELAY_TIMEOUT;
    case PORT_INTERRUPTED:
        return consult(b, peer, false, timeout_ms);
    case -EHOSTUNREACH:
    case -ESHUTDOWN:
        return consult(b, peer, true, timeout_ms);
    default:
        return fail(result == -EMSGSIZE ? too_large : BELAY_E_SYSTEM, "%s", port_reason(b->port));
    }
}

static int no_such_rank(belay_t *b, int rank) {
    return fail(BELAY_E_INVALID, "there is no rank %d in a job of %d", rank, b->ranks);
}

int belay_send(belay_t *b, int to, const void *data, size_t bytes) {
    if (!b)
        return no_handle();
    if (to < 0 || to >= b->ranks)
        return no_such_rank(b, to);
    if (!data && bytes)
        return fail(BELAY_E_INVALID, "cannot send %zu bytes from a null address", bytes);
    for (;;) {
        int result = usable(b) ? port_send(b->port, to, data, bytes) : PORT_INTERRUPTED;
        if (result == PORT_OK || (result = setback(b, to, result, BELAY_E_INVALID, BELAY_FOREVER)))
            return result;
    }
}

int belay_recv(belay_t *b, int *from, void *buffer, size_t capacity, size_t *bytes, int timeout_ms) {
    if (!b)
        return no_handle();
    if (!from || !bytes || (!buffer && capacity))
        return fail(BELAY_E_INVALID, "belay_recv needs a buffer, and places for the sender and the size");
    if (*from < BELAY_ANY || *from >= b->ranks)
        return no_such_rank(b, *from);
    for (;;) {
        int result = usable(b) ? port_recv(b->port, from, buffer, capacity, bytes, timeout_ms) : PORT_INTERRUPTED;
        if (result == PORT_OK || (result = setback(b, *from, result, BELAY_E_TOO_SMALL, timeout_ms)))
            return result;
    }
}
