/*
 * The memory of a port. PortMemory.java is the other half of this file.
 *
 *     header | dirty bits | sources | a control block per peer | two rings per peer || two lanes per peer | saved
 *
 * The part before the double bar is mapped; the rest is reached with pread and pwrite. All of it is sparse.
 */
#ifndef BELAY_PORT_LAYOUT_H
#define BELAY_PORT_LAYOUT_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stdint.h>

#define PORT_VERSION 1

/* A record is a 32-bit length and its bytes, padded to 4; with RECORD_LARGE, the bytes are a lane position. */
#define RECORD_HEADER 4u
#define RECORD_LARGE  0x80000000u

/* A lane position is a lap and an offset. A lap starts only when the lane is empty. */
#define LANE_BYTES       ((uint64_t)1 << 30)
#define LANE_OFFSET_MASK (((uint64_t)1 << 31) - 1)
#define LANE_CREDIT      ((uint64_t)16 << 20)

struct port_header {
    uint32_t version, ranks, ring_bytes;
    _Atomic uint32_t closed;
    uint64_t dirty_at, sources_at, controls_at, rings_at, lanes_at;
    alignas(64) _Atomic uint64_t doorbell; /* bit i: a dirty word with index i modulo 64 is not zero */
    alignas(64) _Atomic uint32_t agent_asleep;
    alignas(64) _Atomic uint32_t rank_asleep; /* a futex */
    alignas(64) _Atomic uint32_t source_count;
};

/* Positions count the bytes of a VC's stream. Each cache line has one writer: rank, agent, rank, agent. */
struct port_control {
    alignas(64) _Atomic uint64_t sent;
    _Atomic uint64_t lane_sent;
    alignas(64) _Atomic uint64_t credit; /* how much the receiver has consumed */
    _Atomic uint32_t send_error;
    uint64_t inherited; /* what the process that had this rank before had sent */
    alignas(64) _Atomic uint64_t consumed;
    _Atomic uint64_t saved_consumed;
    alignas(64) _Atomic uint64_t arrived;
    _Atomic uint64_t lane_arrived;
    uint64_t saved_at, saved_bytes; /* restored messages: records without padding or RECORD_LARGE */
    _Atomic uint32_t receive_error;
};

_Static_assert(sizeof(struct port_header) == 320 && sizeof(struct port_control) == 256, "as in PortMemory.java");

#endif
