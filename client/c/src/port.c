#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "port.h"
#include "port_layout.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define AGAIN          3      /* beside the public results: the call would have to wait */
#define YIELD_NS       200000 /* a waiting rank yields for this long before it sleeps; its agent may need the core */
#define NEVER          INT64_MAX
#define PREFETCH_BYTES 512

/*
 * A yield this long lost the core. Two close together lost it to a thread that computes, and not to a hiccup. Only a
 * sleeper can take it back from that one, so sleep for a spell.
 */
#define LONG_YIELD_NS    500000
#define CLOSE_YIELDS     32
#define SPELL_PER_LOSS   16
#define LONGEST_SPELL_NS 100000000

/* Unless it is built for one model of x86, the compiler makes the built-in a prefetch to read. */
#ifdef __x86_64__
#define PREFETCH_TO_WRITE(address) __asm__("prefetchw %0" : : "m"(*(address)))
#else
#define PREFETCH_TO_WRITE(address) __builtin_prefetch(address, 1)
#endif

#define HOT  static inline __attribute__((always_inline))
#define COLD static __attribute__((noinline))

#define LOAD(field)         atomic_load_explicit(&(field), memory_order_acquire)
#define STORE(field, value) atomic_store_explicit(&(field), (value), memory_order_release)

/* What was last read from the agent's cache lines, and what only this process needs. */
struct peer {
    uint64_t credit, arrived;
    uint64_t reported;     /* `consumed` when the agent was last told */
    uint64_t seen;         /* `sent` when the agent was last known to have looked */
    uint64_t lane_free_at; /* the credit at which the last large message has been consumed */
    bool saved_done, awaited;
};

struct port {
    struct port_header *header;
    _Atomic uint64_t *dirty;
    const uint32_t *sources;
    struct port_control *controls;
    char *rings;
    uint64_t lanes_at;
    int64_t crowded_until;
    uint32_t ranks, ring_bytes, turn, suspicion;
    int memory, bell;
    const _Atomic uint32_t *interrupt;
    char reason[160];
    struct peer peers[];
};

struct wait {
    int64_t since;
    int timeout_ms;
    bool announced;
};

/* From code 1 on, as in VcError.java. */
static const char *const VC_ERRORS[] = {
    "its node does not answer",
    "its node has left the cluster",
    "its agent was restarted",
    "it has left the job",
    "the VC's memory was overwritten",
    "a large message could not be read; the agent's log says why",
    "its agent is set to another ring size",
};

COLD int fail(struct port *port, int error, const char *what, int rank, const char *why) {
    snprintf(port->reason, sizeof port->reason, "cannot %s rank %d: %s", what, rank, why);
    return -error;
}

static int fail_vc(struct port *port, const char *what, int rank, uint32_t code) {
    bool known = code - 1 < sizeof VC_ERRORS / sizeof *VC_ERRORS;
    return fail(port, EHOSTUNREACH, what, rank, known ? VC_ERRORS[code - 1] : "the VC is in error");
}

static int fail_closed(struct port *port) {
    snprintf(port->reason, sizeof port->reason, "the agent has closed this rank's VCs");
    return -ESHUTDOWN;
}

static uint64_t record_bytes(uint64_t payload) {
    return RECORD_HEADER + ((payload + 3) & ~(uint64_t)3);
}

static char *ring_of(const struct port *port, int rank, bool inbound) {
    return port->rings + ((uint64_t)rank * 2 + inbound) * port->ring_bytes;
}

static uint64_t lane_of(const struct port *port, int rank, bool inbound) {
    return port->lanes_at + ((uint64_t)rank * 2 + inbound) * LANE_BYTES;
}

/* Copies into or out of a ring, around its end if need be. */
HOT void ring_copy(const struct port *port, char *ring, uint64_t position, void *data, size_t bytes, bool into) {
    size_t at = position & (port->ring_bytes - 1);
    size_t first = port->ring_bytes - at;
    if (bytes > first) {
        memcpy(into ? ring + at : data, into ? data : ring + at, first);
        memcpy(into ? ring : (char *)data + first, into ? (char *)data + first : ring, bytes - first);
    } else if (bytes > 0) {
        memcpy(into ? ring + at : data, into ? data : ring + at, bytes);
    }
}

COLD int file_copy(struct port *port, int rank, uint64_t at, void *data, size_t bytes, bool into) {
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = into ? pwrite(port->memory, (char *)data + done, bytes - done, (off_t)(at + done))
                             : pread(port->memory, (char *)data + done, bytes - done, (off_t)(at + done));
        int error = moved == 0 ? EPROTO : errno;
        if (moved > 0)
            done += (size_t)moved;
        else if (error != EINTR)
            return fail(port, error, into ? "send to" : "receive from", rank, strerror(error));
    }
    return PORT_OK;
}

/*
 * Returns whether the agent has looked since it was last told. The fence pairs with its clearing of a bit: either it
 * sees our position, or we see the bit clear.
 */
HOT bool tell_agent(struct port *port, int rank) {
    _Atomic uint64_t *word = &port->dirty[rank / 64];
    uint64_t bit = (uint64_t)1 << (rank % 64);
    atomic_thread_fence(memory_order_seq_cst);
    if (atomic_load_explicit(word, memory_order_relaxed) & bit)
        return false;
    atomic_fetch_or(word, bit);
    atomic_fetch_or(&port->header->doorbell, (uint64_t)1 << (rank / 64 % 64));
    if (atomic_load(&port->header->agent_asleep) && atomic_exchange(&port->header->agent_asleep, 0))
        eventfd_write(port->bell, 1);
    return true;
}

static int64_t nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* Lets the agent have the core, in case that they share one. Returns false if the core is too crowded for that. */
COLD bool give_way(struct port *port, int64_t now) {
    if (now < port->crowded_until)
        return false;
    sched_yield();
    int64_t away = nanoseconds() - now, spell = SPELL_PER_LOSS * away;
    if (away > LONG_YIELD_NS) {
        if (port->suspicion)
            port->crowded_until = now + away + (spell < LONGEST_SPELL_NS ? spell : LONGEST_SPELL_NS);
        port->suspicion = CLOSE_YIELDS;
    } else if (port->suspicion) {
        port->suspicion--;
    }
    return true;
}

/* One step of a wait; the caller looks again after each AGAIN. So one look always falls between announce and sleep. */
COLD int wait_step(struct port *port, struct wait *wait) {
    if (LOAD(port->header->closed))
        return fail_closed(port);
    if (atomic_load(port->interrupt))
        return PORT_INTERRUPTED;
    int64_t now = nanoseconds();
    if (wait->since == 0)
        wait->since = now;
    int64_t left = wait->timeout_ms < 0 ? NEVER : wait->since + wait->timeout_ms * INT64_C(1000000) - now;
    if (left <= 0)
        return PORT_TIMEOUT;
    if (now - wait->since < YIELD_NS && give_way(port, now))
        return AGAIN;
    if (!wait->announced) {
        atomic_store(&port->header->rank_asleep, 1);
        atomic_thread_fence(memory_order_seq_cst);
        wait->announced = true;
    } else {
        struct timespec limit = {left / 1000000000, left % 1000000000};
        syscall(SYS_futex, &port->header->rank_asleep, FUTEX_WAIT, 1, left == NEVER ? NULL : &limit, NULL, 0);
        wait->announced = false;
    }
    return AGAIN;
}

HOT bool has_room(struct port *port, int to, uint64_t end) {
    struct peer *peer = &port->peers[to];
    if (end - peer->credit > port->ring_bytes)
        peer->credit = LOAD(port->controls[to].credit);
    return end - peer->credit <= port->ring_bytes;
}

HOT void put_record(struct port *port, int to, uint64_t sent, uint32_t header, const void *data, size_t bytes) {
    char *ring = ring_of(port, to, false);
    memcpy(ring + (sent & (port->ring_bytes - 1)), &header, RECORD_HEADER);
    ring_copy(port, ring, sent + RECORD_HEADER, (void *)data, bytes, true);
    STORE(port->controls[to].sent, sent + record_bytes(bytes));
    /* The next message's fence would otherwise wait for lines that the agent's core read last. */
    PREFETCH_TO_WRITE(ring + ((sent + PREFETCH_BYTES) & (port->ring_bytes - 1)));
    /* An agent that waits for this core gets it before the ring is full, so that both nodes work at once. */
    struct peer *peer = &port->peers[to];
    if (tell_agent(port, to)) {
        peer->seen = sent;
    } else if (sent - peer->seen >= port->ring_bytes / 4) {
        peer->seen = sent;
        give_way(port, nanoseconds());
    }
}

/* The bytes go to the lane, where the receiver's agent reads them; a record keeps their place among small messages. */
COLD int try_send_large(struct port *port, int to, uint64_t sent, const void *data, size_t bytes) {
    struct port_control *control = &port->controls[to];
    uint64_t start = LOAD(control->lane_sent);
    uint64_t record_end = sent + record_bytes(sizeof start);
    if (!has_room(port, to, record_end))
        return AGAIN;
    if (!port->peers[to].lane_free_at)
        port->peers[to].lane_free_at = control->inherited;
    if (LOAD(control->credit) >= port->peers[to].lane_free_at)
        start = (start | LANE_OFFSET_MASK) + 1;
    else if ((start & LANE_OFFSET_MASK) + bytes > LANE_CREDIT)
        return AGAIN;
    int result = file_copy(port, to, lane_of(port, to, false) + (start & LANE_OFFSET_MASK), (void *)data, bytes, true);
    if (result != PORT_OK)
        return result;
    STORE(control->lane_sent, start + bytes);
    port->peers[to].lane_free_at = record_end;
    put_record(port, to, sent, RECORD_LARGE | (uint32_t)bytes, &start, sizeof start);
    return PORT_OK;
}

HOT int try_send(struct port *port, int to, const void *data, size_t bytes) {
    uint32_t error = LOAD(port->controls[to].send_error);
    if (error)
        return fail_vc(port, "send to", to, error);
    uint64_t sent = LOAD(port->controls[to].sent);
    if (bytes > port->ring_bytes / 4)
        return try_send_large(port, to, sent, data, bytes);
    /* A VC whose ring is half full turns to rendezvous sooner. */
    if (bytes > port->ring_bytes / 16 && !has_room(port, to, sent + port->ring_bytes / 2))
        return try_send_large(port, to, sent, data, bytes);
    if (!has_room(port, to, sent + record_bytes(bytes)))
        return AGAIN;
    put_record(port, to, sent, (uint32_t)bytes, data, bytes);
    return PORT_OK;
}

int port_send(struct port *port, int to, const void *data, size_t bytes) {
    if ((uint32_t)to >= port->ranks)
        return fail(port, EINVAL, "send to", to, "the job has no such rank");
    if (bytes > PORT_MAX_MESSAGE)
        return fail(port, EMSGSIZE, "send to", to, "a message holds at most 1 GiB");
    if (LOAD(port->header->closed))
        return fail_closed(port);
    struct wait wait = {.timeout_ms = -1};
    int result;
    while ((result = try_send(port, to, data, bytes)) == AGAIN && (result = wait_step(port, &wait)) == AGAIN) {
    }
    return result;
}

HOT int check_fit(struct port *port, int from, size_t length, size_t capacity, size_t *bytes) {
    *bytes = length;
    return length <= capacity ? PORT_OK
                              : fail(port, EMSGSIZE, "receive from", from, "the message is larger than the buffer");
}

COLD int take_saved(struct port *port, int from, void *buffer, size_t capacity, size_t *bytes) {
    struct port_control *control = &port->controls[from];
    uint64_t consumed = LOAD(control->saved_consumed);
    uint32_t length;
    int result = file_copy(port, from, control->saved_at + consumed, &length, RECORD_HEADER, false);
    if (result == PORT_OK)
        result = check_fit(port, from, length, capacity, bytes);
    if (result == PORT_OK)
        result = file_copy(port, from, control->saved_at + consumed + RECORD_HEADER, buffer, length, false);
    if (result == PORT_OK)
        STORE(control->saved_consumed, consumed + RECORD_HEADER + length);
    return result;
}

HOT bool has_arrived(struct port *port, int from, uint64_t end) {
    struct peer *peer = &port->peers[from];
    if (peer->arrived < end)
        peer->arrived = LOAD(port->controls[from].arrived);
    return peer->arrived >= end;
}

HOT int try_receive(struct port *port, int from, void *buffer, size_t capacity, size_t *bytes) {
    struct port_control *control = &port->controls[from];
    struct peer *peer = &port->peers[from];
    if (!peer->saved_done) {
        if (LOAD(control->saved_consumed) < control->saved_bytes)
            return take_saved(port, from, buffer, capacity, bytes);
        peer->saved_done = true;
    }
    uint64_t consumed = LOAD(control->consumed);
    if (!has_arrived(port, from, consumed + RECORD_HEADER))
        return AGAIN;
    char *ring = ring_of(port, from, true);
    uint32_t header;
    memcpy(&header, ring + (consumed & (port->ring_bytes - 4)), RECORD_HEADER);
    bool large = header & RECORD_LARGE;
    size_t length = header & ~RECORD_LARGE;
    if (length > (large ? PORT_MAX_MESSAGE : port->ring_bytes / 4))
        return fail(port, EPROTO, "receive from", from, "the VC's memory was overwritten");
    uint64_t start = 0;
    uint64_t end = consumed + record_bytes(large ? sizeof start : length);
    if (!has_arrived(port, from, end))
        return AGAIN;
    if (large) {
        ring_copy(port, ring, consumed + RECORD_HEADER, &start, sizeof start, false);
        if (LOAD(control->lane_arrived) < start + length)
            return AGAIN;
    }
    int result = check_fit(port, from, length, capacity, bytes);
    if (result == PORT_OK && large)
        result = file_copy(port, from, lane_of(port, from, true) + (start & LANE_OFFSET_MASK), buffer, length, false);
    else if (result == PORT_OK)
        ring_copy(port, ring, consumed + RECORD_HEADER, buffer, length, false);
    if (result != PORT_OK)
        return result;
    STORE(control->consumed, end);
    if (end + PREFETCH_BYTES < peer->arrived)
        __builtin_prefetch(ring + ((end + PREFETCH_BYTES) & (port->ring_bytes - 1)));
    /* No record exceeds a quarter of the ring, so credit that is held back here never stalls the sender for good. */
    if (large || end - peer->reported >= port->ring_bytes / 8) {
        peer->reported = end;
        if (!tell_agent(port, from))
            give_way(port, nanoseconds());
    }
    return PORT_OK;
}

/* What arrived before a VC failed is still delivered, so its error is read before the look and reported after. */
HOT int try_receive_from(struct port *port, int from, void *buffer, size_t capacity, size_t *bytes) {
    int result = try_receive(port, from, buffer, capacity, bytes);
    uint32_t error = result == AGAIN ? LOAD(port->controls[from].receive_error) : 0;
    if (error && (result = try_receive(port, from, buffer, capacity, bytes)) == AGAIN)
        return fail_vc(port, "receive from", from, error);
    /* With no VC from that rank yet, the agent must ask whether it has left. */
    if (result == AGAIN && !port->peers[from].awaited) {
        port->peers[from].awaited = true;
        tell_agent(port, from);
    }
    return result;
}

static int try_receive_any(struct port *port, int *from, void *buffer, size_t capacity, size_t *bytes) {
    uint32_t count = LOAD(port->header->source_count);
    for (uint32_t i = 0, at = port->turn; i < count && count <= port->ranks; i++, at++) {
        if (at >= count)
            at = 0;
        uint32_t source = port->sources[at];
        int result = source < port->ranks ? try_receive(port, (int)source, buffer, capacity, bytes) : AGAIN;
        if (result != AGAIN) {
            port->turn = at + 1;
            *from = (int)source;
            return result;
        }
    }
    return AGAIN;
}

int port_recv(struct port *port, int *from, void *buffer, size_t capacity, size_t *bytes, int timeout_ms) {
    if (*from != -1 && (uint32_t)*from >= port->ranks)
        return fail(port, EINVAL, "receive from", *from, "the job has no such rank");
    struct wait wait = {.timeout_ms = timeout_ms};
    int result;
    do {
        result = *from == -1 ? try_receive_any(port, from, buffer, capacity, bytes)
                             : try_receive_from(port, *from, buffer, capacity, bytes);
    } while (result == AGAIN && (result = wait_step(port, &wait)) == AGAIN);
    return result;
}

static int map_port(struct port **out, int memory, int bell, const _Atomic uint32_t *interrupt) {
    struct port_header header;
    if (pread(memory, &header, sizeof header, 0) != sizeof header || header.version != PORT_VERSION)
        return -EPROTO;
    char *base = mmap(NULL, header.lanes_at, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, memory, 0);
    if (base == MAP_FAILED)
        return -errno;
    /* A core dump would fault in every ring. */
    madvise(base, header.lanes_at, MADV_DONTDUMP);
    struct port *port = calloc(1, sizeof *port + header.ranks * sizeof(struct peer));
    if (!port) {
        munmap(base, header.lanes_at);
        return -ENOMEM;
    }
    port->header = (struct port_header *)base;
    port->dirty = (_Atomic uint64_t *)(base + header.dirty_at);
    port->sources = (const uint32_t *)(base + header.sources_at);
    port->controls = (struct port_control *)(base + header.controls_at);
    port->rings = base + header.rings_at;
    port->lanes_at = header.lanes_at;
    port->ranks = header.ranks;
    port->ring_bytes = header.ring_bytes;
    port->memory = memory;
    port->bell = bell;
    port->interrupt = interrupt;
    *out = port;
    return PORT_OK;
}

int port_open(struct port **out, const int *descriptors, int count, const _Atomic uint32_t *interrupt) {
    int result = count == 2 ? map_port(out, descriptors[0], descriptors[1], interrupt) : -EINVAL;
    for (int i = 0; result != PORT_OK && i < count; i++)
        close(descriptors[i]);
    return result;
}

const char *port_reason(struct port *port) {
    return port->reason;
}

void port_wake(struct port *port) {
    atomic_store(&port->header->rank_asleep, 0);
    syscall(SYS_futex, &port->header->rank_asleep, FUTEX_WAKE, 1, NULL, NULL, 0);
}

void port_close(struct port *port) {
    if (!port)
        return;
    munmap(port->header, port->lanes_at);
    close(port->memory);
    close(port->bell);
    free(port);
}
