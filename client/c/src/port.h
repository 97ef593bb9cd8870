/* A rank's side of its VCs: rings in memory that it shares with its agent. One user thread at a time. */
#ifndef BELAY_PORT_H
#define BELAY_PORT_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct port;

/*
 * Errors are -errno: EMSGSIZE (too large to send, or for the buffer), EHOSTUNREACH (the VC is in error), ESHUTDOWN
 * (the agent closed the port), EINVAL (no such rank), EPROTO (damaged memory), or that of a failed system call.
 */
enum { PORT_OK = 0, PORT_INTERRUPTED = 1, PORT_TIMEOUT = 2 };

#define PORT_MAX_MESSAGE ((size_t)1 << 30)

/* Takes the descriptors over, also when it fails. */
int port_open(struct port **out, const int *descriptors, int count, const _Atomic uint32_t *interrupt);

/* All or nothing, as the receiver and a checkpoint see it. Waits while the VC has no credit. */
int port_send(struct port *, int to, const void *data, size_t bytes);

/*
 * A *from of -1 takes from any rank, in turn. A negative timeout never ends. On -EMSGSIZE, *from and *bytes are set
 * and the message stays queued.
 */
int port_recv(struct port *, int *from, void *buffer, size_t capacity, size_t *bytes, int timeout_ms);

/* Words for the last error. */
const char *port_reason(struct port *);

/*
 * Call from another thread after setting *interrupt. While that is non-zero, a call that waits, or would, returns
 * PORT_INTERRUPTED having done nothing.
 */
void port_wake(struct port *);

void port_close(struct port *);

#endif
