/* Listing and reading saved objects. */
#include "call.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WINDOW_BYTES = 1 << 20, LEAST_ENTRY_BYTES = 26 };

void saved_forget(struct saved *saved) {
    frame_clear(&saved->listing);
    free(saved->objects);
    free(saved->by_name);
    free(saved->window);
    *saved = (struct saved){0};
}

static int compare_entries(const void *a, const void *b) {
    return strcmp(((const struct saved_entry *)a)->object->name, ((const struct saved_entry *)b)->object->name);
}

static bool index_objects(struct saved *saved) {
    struct frame *listing = &saved->listing;
    size_t most = frame_remaining(listing) / LEAST_ENTRY_BYTES + 1;
    saved->objects = calloc(most, sizeof *saved->objects);
    saved->by_name = calloc(most, sizeof *saved->by_name);
    if (!saved->objects || !saved->by_name)
        return false;
    for (; frame_remaining(listing) && saved->count < most; saved->count++) {
        belay_object_t *object = &saved->objects[saved->count];
        object->bytes = (uint64_t)frame_get64(listing);
        object->modified = frame_get64(listing);
        object->kind = frame_get32(listing);
        object->mode = (unsigned)frame_get32(listing);
        object->name = frame_get_string(listing);
        saved->by_name[saved->count] = (struct saved_entry){object, saved->bytes};
        saved->bytes += object->bytes;
    }
    qsort(saved->by_name, saved->count, sizeof *saved->by_name, compare_entries);
    return !listing->broken;
}

/* Learns the checkpoint's label, and unless the rank is negative its objects. */
static int fetch_listing(belay_t *b, int rank) {
    struct saved *saved = &b->saved;
    belay_saved_t label = saved->label;
    saved_forget(saved);
    saved->label = label;
    struct frame request = {.type = FRAME_LIST};
    frame_put64(&request, label.epoch);
    frame_put32(&request, rank);
    int code = call_patiently(b, &request, (struct reply){.data = &saved->listing, .target = NO_REGIONS});
    if (code != BELAY_OK)
        return code;
    saved->label.epoch = frame_get64(&saved->listing);
    saved->label.step = frame_get64(&saved->listing);
    saved->label.ranks = frame_get32(&saved->listing);
    saved->tag = frame_get64(&saved->listing);
    saved->rank = rank;
    if (!index_objects(saved)) {
        saved->label = label;
        return fail(BELAY_E_SYSTEM, "cannot list the checkpoint: out of memory");
    }
    saved->listed = rank >= 0;
    return BELAY_OK;
}

static int list(belay_t *b, int rank) {
    if (!b)
        return no_handle();
    if (rank < 0)
        return fail(BELAY_E_INVALID, "there is no rank %d", rank);
    return b->saved.listed && b->saved.rank == rank ? BELAY_OK : fetch_listing(b, rank);
}

static int find(belay_t *b, int rank, const char *name, const struct saved_entry **entry) {
    int code = name ? list(b, rank) : fail(BELAY_E_INVALID, "an object's name cannot be null");
    if (code != BELAY_OK)
        return code;
    struct saved *saved = &b->saved;
    struct saved_entry key = {.object = &(belay_object_t){.name = name}};
    *entry = bsearch(&key, saved->by_name, saved->count, sizeof key, compare_entries);
    return *entry ? BELAY_OK
                  : fail(BELAY_E_NOT_FOUND, "rank %d saved no object '%s' in epoch %" PRId64, rank, name,
                         saved->label.epoch);
}

static int fetch(belay_t *b, uint64_t start, void *into, size_t bytes) {
    struct frame request = {.type = FRAME_READ};
    frame_put64(&request, b->saved.label.epoch);
    frame_put32(&request, b->saved.rank);
    frame_put64(&request, b->saved.tag);
    frame_put64(&request, (int64_t)start);
    frame_put64(&request, (int64_t)bytes);
    struct region *table[] = {&(struct region){.address = into, .bytes = bytes}};
    /* What fits the window is read again at once, and is better left in the cache. */
    struct regions target = {.table = table, .count = 1, .total_bytes = bytes > WINDOW_BYTES ? bytes : 0};
    return call_patiently(b, &request, (struct reply){.target = &target});
}

/* Moves the window to begin at a byte. If that fails it is empty: the fault may lie past what was asked for. */
static int slide(belay_t *b, uint64_t start) {
    struct saved *saved = &b->saved;
    uint64_t bytes = saved->bytes - start < WINDOW_BYTES ? saved->bytes - start : WINDOW_BYTES;
    if (!saved->window && !(saved->window = malloc(WINDOW_BYTES)))
        return fail(BELAY_E_SYSTEM, "cannot read the checkpoint: out of memory");
    int code = fetch(b, start, saved->window, bytes);
    saved->window_start = start;
    saved->window_bytes = code == BELAY_OK ? bytes : 0;
    return code;
}

int belay_saved(belay_t *b, belay_saved_t *out) {
    if (!b || !out)
        return fail(BELAY_E_INVALID, "belay_saved needs a handle, and a place for its answer");
    int code = b->saved.label.ranks ? BELAY_OK : fetch_listing(b, -1);
    *out = b->saved.label;
    return code;
}

int belay_select(belay_t *b, int64_t epoch) {
    if (!b || epoch < 0)
        return fail(BELAY_E_INVALID, "belay_select needs a handle, and an epoch's number or BELAY_NEWEST");
    b->saved.label = (belay_saved_t){.epoch = epoch};
    return fetch_listing(b, -1);
}

int belay_list(belay_t *b, int rank, const belay_object_t **objects, size_t *count) {
    if (!objects || !count)
        return fail(BELAY_E_INVALID, "belay_list needs places for the objects and their number");
    int code = list(b, rank);
    *objects = code == BELAY_OK ? b->saved.objects : NULL;
    *count = code == BELAY_OK ? b->saved.count : 0;
    return code;
}

int belay_size(belay_t *b, int rank, const char *name, uint64_t *bytes) {
    if (!bytes)
        return fail(BELAY_E_INVALID, "belay_size needs a place for the size");
    const struct saved_entry *entry;
    int code = find(b, rank, name, &entry);
    *bytes = code == BELAY_OK ? entry->object->bytes : 0;
    return code;
}

int belay_read(belay_t *b, int rank, const char *name, uint64_t offset, void *buffer, size_t bytes) {
    if (!buffer && bytes)
        return fail(BELAY_E_INVALID, "cannot read %zu bytes to a null address", bytes);
    const struct saved_entry *entry;
    int code = find(b, rank, name, &entry);
    if (code != BELAY_OK)
        return code;
    uint64_t size = entry->object->bytes, start = entry->start + offset;
    if (offset > size || bytes > size - offset)
        return fail(BELAY_E_INVALID, "cannot read %zu bytes at %" PRIu64 " of '%s', which has %" PRIu64, bytes, offset,
                    name, size);
    struct saved *saved = &b->saved;
    for (char *into = buffer; bytes;) {
        uint64_t within = start - saved->window_start;
        if (start < saved->window_start || within >= saved->window_bytes) {
            if (bytes >= WINDOW_BYTES || (code = slide(b, start)) == BELAY_E_LOST)
                return fetch(b, start, into, bytes);
            if (code != BELAY_OK)
                return code;
            within = 0;
        }
        size_t part = bytes < saved->window_bytes - within ? bytes : saved->window_bytes - within;
        memcpy(into, saved->window + within, part);
        into += part;
        start += part;
        bytes -= part;
    }
    return BELAY_OK;
}
