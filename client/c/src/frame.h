/*
 * Frames between a rank and its agent: a 32-bit body length, a 32-bit type, then the body, in the machine's byte
 * order. Text is a 32-bit length and that many bytes. The service's RankFrames draws each body.
 */
#ifndef BELAY_FRAME_H
#define BELAY_FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PROTOCOL_VERSION = 1, FRAME_MAX_BYTES = 64 << 20, FRAME_MAX_DESCRIPTORS = 4 };

enum frame_type {
    /* From the rank. */
    FRAME_HELLO = 1,
    FRAME_EXPECT = 2,
    FRAME_REGIONS = 3,
    FRAME_RESTORE = 4,
    FRAME_SAFEPOINT = 5,
    FRAME_CHECKPOINT = 6,
    FRAME_WAIT = 7,
    FRAME_POLL = 8,
    FRAME_DETACH = 9,
    FRAME_COPIED = 10,
    FRAME_REDIAL = 11,
    FRAME_STREAMED = 12,
    FRAME_LIST = 13,
    FRAME_READ = 14,
    FRAME_REQUEST = 15,
    FRAME_DISCARD = 16,
    FRAME_ERRAND = 17,
    /* From the agent. */
    FRAME_RESULT = 64,
    FRAME_WELCOME = 65,
    FRAME_TICKET = 66,
    FRAME_PORT = 67,
    FRAME_MAP = 68,
    FRAME_COPY_OUT = 69,
    FRAME_COPY_IN = 70,
    FRAME_NUDGE = 71,
    FRAME_BUSY = 72,
    FRAME_DATA = 73
};

struct frame {
    uint32_t type;
    char *body;
    size_t length, capacity, position;
    bool broken; /* memory ran out, or a field was read past the end */
    int descriptors[FRAME_MAX_DESCRIPTORS];
    int descriptor_count;
    struct frame *next;
};

void frame_put(struct frame *, const void *data, size_t bytes);
void frame_put32(struct frame *, int32_t);
void frame_put64(struct frame *, int64_t);
void frame_put_text(struct frame *, const char *text); /* null counts as empty */

int32_t frame_get32(struct frame *);
int64_t frame_get64(struct frame *);
const char *frame_get_string(struct frame *); /* up to a NUL; it stays in the frame */
static inline size_t frame_remaining(const struct frame *frame) {
    return frame->length - frame->position;
}

/* Both return 0 or -errno. The end of the stream is -ECONNRESET. */
int frame_send(int socket, const struct frame *);
int frame_receive(int socket, struct frame *);

/* Frees the body and closes the descriptors that nobody took. */
void frame_clear(struct frame *);

#endif
