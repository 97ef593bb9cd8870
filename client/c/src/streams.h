/* What a rank has written as streams for its next checkpoint. All of it is guarded by the handle's "calling" lock. */
#ifndef BELAY_STREAMS_H
#define BELAY_STREAMS_H

#include "error.h"
#include "frame.h"

struct streams {
    struct frame lent;  /* the offsets of the slots that it may fill, in order */
    struct frame notes; /* what the agent has yet to be told */
    struct frame tails; /* the chunk that the ends of closed streams are being packed into */
    int64_t tail_chunks;
    void *names; /* a tsearch tree */
    int32_t created, open;
    bool lost; /* nothing more is sent, so the agent finds streams missing and fails the checkpoint */
};

/*
 * Ends the writing for a checkpoint, which is to follow at once, or with a null count for a restore. Returns an error
 * if a stream is still open.
 */
int streams_end(belay_t *, int32_t *count);

/* The agent has gone, and its slots with it. */
void streams_lose(struct streams *);

void streams_free(struct streams *);

#endif
