/* The regions that a rank protects. The agent knows them by their position in the table. */
#ifndef BELAY_REGIONS_H
#define BELAY_REGIONS_H

#include "frame.h"

enum { REGIONS_MAX = 200000, REGION_NAME_MAX = 255 };

/* Where a region's address and size are to be read from; null if they are fixed. */
struct reference {
    void *const *address;
    const size_t *bytes;
};

struct region {
    char *name;
    char *address;
    size_t bytes;
    struct reference reference;
    size_t position;
};

struct regions {
    struct region **table;
    size_t count, capacity;
    size_t gaps;   /* nulls in the table, until it is refreshed */
    void *by_name; /* a tsearch tree of the same regions */
    uint64_t total_bytes;
    bool changed; /* in a name or a size, since the agent last got the table */
};

int regions_protect(struct regions *, const char *name, void *address, size_t bytes, struct reference);
int regions_unprotect(struct regions *, const char *name);

/* Reads the references, and readies the table to be described and copied. Returns BELAY_OK or an error. */
int regions_refresh(struct regions *);

void regions_describe(const struct regions *, struct frame *);

/* The address of these bytes of a region, or null if they are not within it. */
char *regions_span(const struct regions *, uint32_t region, uint64_t offset, uint64_t bytes);

void regions_free(struct regions *);

#endif
