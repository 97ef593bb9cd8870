/*
 * A rank's handle. Two threads share it: the user's, which makes calls, and the link thread, which reads the socket,
 * faults slots in and reconnects.
 */
#ifndef BELAY_HANDLE_H
#define BELAY_HANDLE_H

#include "arena.h"
#include "error.h"
#include "frame.h"
#include "regions.h"
#include "saved.h"
#include "streams.h"

#include <pthread.h>
#include <stdatomic.h>

/* The page that rank and agent share; the service's ControlPage is the other side. */
struct control {
    _Atomic int64_t step;                 /* the rank's last safe point */
    _Atomic int64_t calls;                /* of belay_checkpoint, as of the call under way */
    _Alignas(64) _Atomic int64_t hold_at; /* from this step on, a safe point asks the agent what to do */
};

enum link_state {
    LINK_JOINING, /* waiting to be admitted */
    LINK_UP,
    LINK_DOWN,   /* the agent is gone, and the link thread is looking for it */
    LINK_REFUSED /* for good; the verdict says why */
};

struct belay {
    /* Fixed once attached. */
    struct control *control; /* the address stays; each new agent's page is mapped over it */
    int rank, ranks;
    bool reader; /* from belay_open */
    char *socket_path;
    struct frame introduction; /* the part of HELLO that never changes */
    pthread_t thread;
    int bell; /* an eventfd, by which belay_request wakes the link thread */

    /* The user's thread alone. */
    struct regions regions;
    int64_t checkpoint_calls;
    const char *checkpoint_missed; /* why the last belay_checkpoint took none */
    int64_t due_at;                /* the step of the last safe point, if that said that one is wanted; else -1 */
    belay_saved_t *history;
    struct saved saved;

    /*
     * Held for a whole call, by the user's thread or one that writes a stream, and by the link thread to swap the
     * socket and the arena. It is recursive.
     */
    pthread_mutex_t calling;
    struct arena arena;
    struct arena sources[ARENA_SOURCES];
    struct streams streams;
    bool regions_known; /* to this agent */

    pthread_mutex_t writing;
    int socket;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    enum link_state state;
    bool closing;
    struct frame verdict;
    struct frame *inbox, *inbox_last;
    uint64_t frames_heard;
    struct port *port; /* written by the user's thread alone, which reads it without the lock */

    _Atomic uint64_t expected_bytes; /* what the agent was told to have slots ready for */
    _Atomic uint64_t expected_streams;
    _Atomic uint32_t interrupt; /* a waiting send or receive should ask the agent why */
    _Atomic bool port_stale, messaged;
    _Atomic unsigned requests; /* not yet passed on: a bit for BELAY_OK, and one for BELAY_STOP */

    struct belay *next_open;
};

#endif
