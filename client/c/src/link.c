#include "link.h"

#include "port.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    RETRY_MS = 100,
    RESTARTING_AGENT_MS = 30000, /* how long a first attach waits at a socket that nobody listens on */
    SILENCE_MS = 60000           /* an agent says BUSY every few seconds of a long call */
};

/* What only the link thread touches. */
struct reader {
    belay_t *b;
    struct frame ticket; /* the agent's note of who this rank is, shown again on reconnecting */
    struct frame slots;  /* still to be faulted in */
};

static struct timespec after(int milliseconds) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    int64_t nanoseconds = time.tv_nsec + (int64_t)milliseconds * 1000000;
    return (struct timespec){time.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

/* Returns a connected socket or -errno. It goes through /proc, as a socket's own address holds only 107 bytes. */
static int dial(const char *path) {
    int node = open(path, O_PATH | O_CLOEXEC);
    if (node < 0)
        return -errno;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", node);
    struct timeval patience = {.tv_sec = SILENCE_MS / 1000};
    int connection = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), result = connection;
    if (connection < 0 || setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
        connect(connection, (struct sockaddr *)&address, sizeof address)) {
        result = -errno;
        if (connection >= 0)
            close(connection);
    }
    close(node);
    return result;
}

int link_send(belay_t *b, struct frame *frame) {
    pthread_mutex_lock(&b->writing);
    int error = b->socket < 0 ? -ENOTCONN : frame_send(b->socket, frame);
    if (error && b->socket >= 0)
        shutdown(b->socket, SHUT_RDWR);
    pthread_mutex_unlock(&b->writing);
    frame_clear(frame);
    return error;
}

void link_expect(belay_t *b) {
    struct frame frame = {.type = FRAME_EXPECT};
    frame_put64(&frame, (int64_t)b->expected_bytes);
    frame_put64(&frame, (int64_t)b->expected_streams);
    link_send(b, &frame);
}

static void set_state(belay_t *b, enum link_state state) {
    pthread_mutex_lock(&b->lock);
    b->state = state;
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
}

static void interrupt_port(belay_t *b) {
    b->interrupt = 1;
    pthread_mutex_lock(&b->lock);
    if (b->port)
        port_wake(b->port);
    pthread_mutex_unlock(&b->lock);
}

static int welcome(belay_t *b, struct frame *frame) {
    if (b->reader) {
        set_state(b, LINK_UP);
        return 0;
    }
    if (frame->descriptor_count != 2)
        return -EPROTO;
    if (b->ranks == 0) {
        b->rank = frame_get32(frame);
        b->ranks = frame_get32(frame);
    }
    if (mmap(b->control, sizeof *b->control, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, frame->descriptors[0],
             0) == MAP_FAILED)
        return -errno;
    int error = arena_map(&b->arena, frame->descriptors[1]);
    if (error)
        return error;
    set_state(b, LINK_UP);
    link_expect(b);
    return 0;
}

/* Acts on a frame, or hands it to the call that waits. Leaves in the frame what the caller is to clear. */
static int dispatch(struct reader *reader, struct frame *frame) {
    belay_t *b = reader->b;
    switch (frame->type) {
    case FRAME_WELCOME:
        return welcome(b, frame);
    case FRAME_TICKET:
        reader->ticket.length = 0;
        frame_put(&reader->ticket, frame->body, frame->length);
        return 0;
    case FRAME_MAP:
        if (!frame_remaining(&reader->slots))
            frame_clear(&reader->slots);
        frame_put(&reader->slots, frame->body, frame->length);
        return 0;
    case FRAME_NUDGE:
        interrupt_port(b);
        return 0;
    }
    struct frame *queued = frame->type == FRAME_BUSY ? NULL : malloc(sizeof *queued);
    if (!queued && frame->type != FRAME_BUSY)
        return -ENOMEM;
    pthread_mutex_lock(&b->lock);
    b->frames_heard++;
    if (queued) {
        *queued = *frame;
        *frame = (struct frame){0};
        if (b->state == LINK_UP) {
            b->inbox_last = *(b->inbox ? &b->inbox_last->next : &b->inbox) = queued;
        } else {
            b->verdict = *queued;
            b->state = LINK_REFUSED;
            free(queued);
        }
    }
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
    return 0;
}

static void pass_on_requests(belay_t *b) {
    eventfd_t rings;
    eventfd_read(b->bell, &rings);
    unsigned requests = atomic_exchange(&b->requests, 0);
    if (requests) {
        struct frame frame = {.type = FRAME_REQUEST};
        frame_put32(&frame, requests >> BELAY_STOP & 1);
        if (link_send(b, &frame))
            link_request(b, requests);
    }
}

int link_request(belay_t *b, unsigned requests) {
    int error = errno;
    b->requests |= requests;
    int result = eventfd_write(b->bell, 1) ? BELAY_E_SYSTEM : BELAY_OK;
    errno = error;
    return result;
}

/* Faults slots in and passes requests on, until the agent has something to say. */
static void await_frame(struct reader *reader) {
    belay_t *b = reader->b;
    struct pollfd events[] = {{b->socket, POLLIN, 0}, {link_await(b, 0) == LINK_UP ? b->bell : -1, POLLIN, 0}};
    while (!events[0].revents) {
        int ready = poll(events, 2, frame_remaining(&reader->slots) ? 0 : -1);
        if (ready < 0 && errno != EINTR)
            return;
        if (events[1].revents)
            pass_on_requests(b);
        if (ready == 0)
            arena_fault_in(&b->arena, &reader->slots);
    }
}

/* Says hello and reads until the connection ends. Returns why it did. */
static int converse(struct reader *reader) {
    belay_t *b = reader->b;
    struct frame frame = {.type = FRAME_HELLO};
    frame_put32(&frame, PROTOCOL_VERSION);
    frame_put32(&frame, b->messaged);
    frame_put32(&frame, (int32_t)reader->ticket.length);
    frame_put(&frame, reader->ticket.body, reader->ticket.length);
    frame_put(&frame, b->introduction.body, b->introduction.length);
    int error = link_send(b, &frame);
    while (!error) {
        await_frame(reader);
        if (!(error = frame_receive(b->socket, &frame)))
            error = dispatch(reader, &frame);
        frame_clear(&frame);
    }
    return error;
}

/* Lets the rank run on alone, and gives back what belonged to the connection. */
static void hang_up(struct reader *reader, int error) {
    belay_t *b = reader->b;
    pthread_mutex_lock(&b->lock);
    if (b->state == LINK_UP && !b->closing && !b->reader)
        notice("rank %d lost its agent (%s); it takes no checkpoints until it has reconnected", b->rank,
               strerror(-error));
    /* One that has heard from its agent is waiting its turn, as a spare does, and can do so at the next. */
    if (b->state == LINK_JOINING && !reader->ticket.length && !b->frames_heard) {
        b->verdict.type = FRAME_RESULT;
        frame_put32(&b->verdict, BELAY_E_UNREACHABLE);
        frame_put64(&b->verdict, 0);
        char text[256];
        int length = snprintf(text, sizeof text, "cannot join the agent: %s", strerror(-error));
        frame_put(&b->verdict, text, (size_t)length + 1);
        b->state = LINK_REFUSED;
    }
    if (b->state != LINK_REFUSED)
        b->state = LINK_DOWN;
    b->control->hold_at = b->state == LINK_REFUSED ? INT64_MIN : INT64_MAX;
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
    b->port_stale = true;
    interrupt_port(b);

    pthread_mutex_lock(&b->calling);
    for (struct frame *frame; (frame = link_next(b)); free(frame))
        frame_clear(frame);
    frame_clear(&reader->slots);
    arena_unmap(&b->arena);
    arena_unmap_sources(b->sources);
    streams_lose(&b->streams);
    b->regions_known = false;
    pthread_mutex_lock(&b->writing);
    close(b->socket);
    b->socket = -1;
    pthread_mutex_unlock(&b->writing);
    pthread_mutex_unlock(&b->calling);
}

/* Dials until an agent answers. Returns false if the handle is closing or was refused. */
static bool redial(belay_t *b) {
    pthread_mutex_lock(&b->lock);
    while (b->state == LINK_DOWN && !b->closing) {
        struct timespec deadline = after(RETRY_MS);
        pthread_cond_timedwait(&b->changed, &b->lock, &deadline);
        pthread_mutex_unlock(&b->lock);
        int connection = dial(b->socket_path);
        pthread_mutex_lock(&b->lock);
        if (connection >= 0) {
            pthread_mutex_lock(&b->writing);
            b->socket = connection;
            pthread_mutex_unlock(&b->writing);
            b->state = LINK_JOINING;
        }
    }
    bool again = b->state == LINK_JOINING && !b->closing;
    pthread_mutex_unlock(&b->lock);
    return again;
}

static void *keep_link(void *handle) {
    struct reader reader = {.b = handle};
    do
        hang_up(&reader, converse(&reader));
    while (redial(reader.b));
    frame_clear(&reader.ticket);
    return NULL;
}

int link_start(belay_t *b) {
    int connection = dial(b->socket_path);
    if (connection == -ECONNREFUSED)
        notice("waiting up to %d s for an agent to listen on %s", RESTARTING_AGENT_MS / 1000, b->socket_path);
    for (int waited = 0; connection == -ECONNREFUSED && waited < RESTARTING_AGENT_MS; waited += RETRY_MS) {
        poll(NULL, 0, RETRY_MS);
        connection = dial(b->socket_path);
    }
    if (connection < 0)
        return fail(BELAY_E_UNREACHABLE,
                    "no agent at %s (%s): start 'belay server' on this node, or set BELAY_HOME or BELAY_SOCKET",
                    b->socket_path, strerror(-connection));
    b->socket = connection;

    /* The program's signals are for its own threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&b->thread, NULL, keep_link, b);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error ? fail(BELAY_E_SYSTEM, "cannot start a thread: %s", strerror(error)) : BELAY_OK;
}

void link_stop(belay_t *b) {
    pthread_mutex_lock(&b->lock);
    b->closing = true;
    pthread_mutex_lock(&b->writing);
    if (b->socket >= 0)
        shutdown(b->socket, SHUT_RDWR);
    pthread_mutex_unlock(&b->writing);
    pthread_cond_broadcast(&b->changed);
    pthread_mutex_unlock(&b->lock);
    pthread_join(b->thread, NULL);
}

enum link_state link_await(belay_t *b, int timeout_ms) {
    struct timespec deadline = after(timeout_ms);
    pthread_mutex_lock(&b->lock);
    while (timeout_ms && (b->state == LINK_JOINING || b->state == LINK_DOWN) &&
           !pthread_cond_timedwait(&b->changed, &b->lock, &deadline))
        ;
    enum link_state state = b->state;
    pthread_mutex_unlock(&b->lock);
    return state;
}

enum link_state link_await_admission(belay_t *b, int silence_ms) {
    for (uint64_t heard = 0;;) {
        enum link_state state = link_await(b, silence_ms);
        pthread_mutex_lock(&b->lock);
        bool silent = heard == b->frames_heard;
        heard = b->frames_heard;
        pthread_mutex_unlock(&b->lock);
        if (silent || state == LINK_UP || state == LINK_REFUSED)
            return state;
    }
}

struct frame *link_next(belay_t *b) {
    pthread_mutex_lock(&b->lock);
    while (!b->inbox && b->state == LINK_UP) {
        uint64_t heard = b->frames_heard;
        struct timespec deadline = after(SILENCE_MS);
        if (pthread_cond_timedwait(&b->changed, &b->lock, &deadline) && heard == b->frames_heard) {
            /* Should the agent wake, it must not take this for the rank's death. */
            link_send(b, &(struct frame){.type = FRAME_REDIAL});
            shutdown(b->socket, SHUT_RDWR);
        }
    }
    struct frame *frame = b->inbox;
    if (frame)
        b->inbox = frame->next;
    pthread_mutex_unlock(&b->lock);
    return frame;
}
