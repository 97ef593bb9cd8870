/* The protected regions. */
#include "client.h"

static size_t place_of(const struct series *series, int id) {
    size_t low = 0;
    for (size_t high = series->count; low < high;)
        if (series->regions[(low + high) / 2].id < id)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low;
}

const struct region *region_find(const struct series *series, int id) {
    size_t at = place_of(series, id);
    return at < series->count && series->regions[at].id == id ? &series->regions[at] : NULL;
}

bool region_is_chosen(int id, int mode, const int *ids, int count) {
    bool listed = false;
    for (int i = 0; mode != VELOC_CKPT_ALL && i < count; i++)
        listed |= ids[i] == id;
    return listed == (mode == VELOC_CKPT_SOME);
}

const struct series *series_with_regions(const struct series *series) {
    return series->count ? series : series_named("");
}

void series_expect(const struct series *series) {
    const struct series *owner = series_with_regions(series);
    uint64_t bytes = 0;
    for (size_t i = 0; i < owner->count; i++)
        bytes += owner->regions[i].bytes;
    belay_expect(series->b, bytes);
}

int VELOC_Region_protect(int id, void *address, size_t elements, size_t element_bytes, const char *name) {
    size_t bytes;
    if (!veloc.open || !name || __builtin_mul_overflow(elements, element_bytes, &bytes) || (bytes && !address))
        return status(complain("region %d cannot be protected: that takes VELOC_Init, an address and a size", id));
    struct series *series = series_named(name);
    size_t at = place_of(series, id);
    if (!region_find(series, id)) {
        series->regions = resized(series->regions, ++series->count * sizeof *series->regions);
        memmove(series->regions + at + 1, series->regions + at, (series->count - 1 - at) * sizeof *series->regions);
    }
    series->regions[at] = (struct region){id, address, bytes};
    return VELOC_SUCCESS;
}

int VELOC_Region_unprotect(int id, const char *name) {
    struct series *series = veloc.open && name ? series_named(name) : NULL;
    if (!series || !region_find(series, id))
        return VELOC_FAILURE;
    size_t at = place_of(series, id);
    memmove(series->regions + at, series->regions + at + 1, (--series->count - at) * sizeof *series->regions);
    return VELOC_SUCCESS;
}

int VELOC_Region_clear(const char *name) {
    if (veloc.open && name)
        series_named(name)->count = 0;
    return status(veloc.open && name);
}

int VELOC_Mem_protect(int id, void *address, size_t elements, size_t element_bytes) {
    return VELOC_Region_protect(id, address, elements, element_bytes, "");
}

int VELOC_Mem_unprotect(int id) {
    return VELOC_Region_unprotect(id, "");
}

int VELOC_Mem_clear(void) {
    return VELOC_Region_clear("");
}
