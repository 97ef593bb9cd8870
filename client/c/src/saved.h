/* What a handle knows of the checkpoint that it reads. It is the user's thread's alone. */
#ifndef BELAY_SAVED_H
#define BELAY_SAVED_H

#include "error.h"
#include "frame.h"

struct saved_entry {
    const belay_object_t *object;
    uint64_t start; /* with the objects end to end */
};

struct saved {
    belay_saved_t label; /* its epoch is 0 until it is known */

    /* One rank's objects. */
    bool listed;
    int rank;
    int64_t tag;
    struct frame listing; /* holds the names */
    belay_object_t *objects;
    struct saved_entry *by_name;
    size_t count;
    uint64_t bytes;

    /* The last of their bytes that were fetched for a small read. */
    char *window;
    uint64_t window_start, window_bytes;
};

/* The next read may be of another checkpoint. */
void saved_forget(struct saved *);

#endif
