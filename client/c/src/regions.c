#include "regions.h"

#include "error.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static const size_t REGION_MAX_BYTES = (size_t)1 << 40;

static int compare_names(const void *a, const void *b) {
    return strcmp(((const struct region *)a)->name, ((const struct region *)b)->name);
}

static void free_region(void *region) {
    if (region)
        free(((struct region *)region)->name);
    free(region);
}

/* Closes the gaps that unprotected regions have left, keeping the order, on which equal chunks depend. */
static void compact(struct regions *regions) {
    size_t count = 0;
    for (size_t i = 0; i < regions->count; i++)
        if (regions->table[i]) {
            regions->table[i]->position = count;
            regions->table[count++] = regions->table[i];
        }
    regions->count = count;
    regions->gaps = 0;
}

static struct region *add(struct regions *regions, const char *name) {
    if (2 * regions->gaps > regions->count)
        compact(regions);
    if (regions->count == regions->capacity) {
        size_t capacity = 2 * regions->capacity + 16;
        struct region **table = realloc(regions->table, capacity * sizeof *table);
        if (!table)
            return NULL;
        regions->table = table;
        regions->capacity = capacity;
    }
    struct region *region = calloc(1, sizeof *region);
    if (!region || !(region->name = strdup(name)) || !tsearch(region, &regions->by_name, compare_names)) {
        free_region(region);
        return NULL;
    }
    regions->changed = true;
    region->position = regions->count;
    return regions->table[regions->count++] = region;
}

static struct region *find(const struct regions *regions, const char *name) {
    struct region **found = tfind(&(struct region){.name = (char *)name}, &regions->by_name, compare_names);
    return found ? *found : NULL;
}

static int check(const char *name, const void *address, size_t bytes) {
    if (!address && bytes)
        return fail(BELAY_E_INVALID, "region '%s' has %zu bytes at a null address", name, bytes);
    if (bytes > REGION_MAX_BYTES)
        return fail(BELAY_E_INVALID, "region '%s' has %zu bytes; the limit is 1 TiB", name, bytes);
    return BELAY_OK;
}

static void place(struct regions *regions, struct region *region, void *address, size_t bytes) {
    regions->changed |= bytes != region->bytes;
    regions->total_bytes += bytes - region->bytes;
    region->address = address;
    region->bytes = bytes;
}

int regions_protect(struct regions *regions, const char *name, void *address, size_t bytes,
                    struct reference reference) {
    if (!name || !*name || strlen(name) > REGION_NAME_MAX)
        return fail(BELAY_E_INVALID, "a region's name must have 1 to %d bytes", REGION_NAME_MAX);
    int error = check(name, address, bytes);
    if (error)
        return error;
    struct region *region = find(regions, name);
    if (!region && regions->count - regions->gaps == REGIONS_MAX)
        return fail(BELAY_E_INVALID, "cannot protect '%s': a rank may have at most %d regions", name, REGIONS_MAX);
    if (!region && !(region = add(regions, name)))
        return fail(BELAY_E_SYSTEM, "cannot protect '%s': out of memory", name);
    place(regions, region, address, bytes);
    region->reference = reference;
    return BELAY_OK;
}

int regions_unprotect(struct regions *regions, const char *name) {
    struct region *region = name ? find(regions, name) : NULL;
    if (!region)
        return fail(BELAY_E_NOT_FOUND, "no region '%s' is protected", name ? name : "");
    place(regions, region, NULL, 0);
    regions->table[region->position] = NULL;
    regions->gaps++;
    regions->changed = true;
    tdelete(region, &regions->by_name, compare_names);
    free_region(region);
    return BELAY_OK;
}

int regions_refresh(struct regions *regions) {
    compact(regions);
    for (size_t i = 0; i < regions->count; i++) {
        struct region *region = regions->table[i];
        struct reference reference = region->reference;
        if (!reference.address)
            continue;
        int error = check(region->name, *reference.address, *reference.bytes);
        if (error)
            return error;
        place(regions, region, *reference.address, *reference.bytes);
    }
    return BELAY_OK;
}

void regions_describe(const struct regions *regions, struct frame *frame) {
    for (size_t i = 0; i < regions->count; i++) {
        frame_put64(frame, (int64_t)regions->table[i]->bytes);
        frame_put_text(frame, regions->table[i]->name);
    }
}

char *regions_span(const struct regions *regions, uint32_t region, uint64_t offset, uint64_t bytes) {
    if (region >= regions->count)
        return NULL;
    const struct region *found = regions->table[region];
    return offset < found->bytes && bytes <= found->bytes - offset ? found->address + offset : NULL;
}

void regions_free(struct regions *regions) {
    tdestroy(regions->by_name, free_region);
    free(regions->table);
}
