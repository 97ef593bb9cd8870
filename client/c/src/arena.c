#include "arena.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { PAGE = 4096, HUGE_PAGE = 2 << 20, CACHE_LINE = 64, STREAMING_FROM = 1 << 20 };

/* In place of an arena's offset. */
static const uint64_t ZEROS = UINT64_MAX;

/* One line of a plan. */
struct move {
    char *memory;
    uint64_t arena_offset, bytes;
};

static int map(struct arena *arena, int descriptor, int access) {
    struct stat status;
    if (fstat(descriptor, &status))
        return -errno;
    /* The agent's huge pages can be mapped as such only at an address that is aligned for them. */
    size_t bytes = (size_t)status.st_size;
    char *room = mmap(NULL, bytes + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return -errno;
    munmap(room, bytes + HUGE_PAGE);
    void *base = mmap(room + -(uintptr_t)room % HUGE_PAGE, bytes, access, MAP_SHARED, descriptor, 0);
    if (base == MAP_FAILED)
        return -errno;
    *arena = (struct arena){base, bytes, status.st_ino};
    /* The arena is sparse and as large as the pool: a core dump would fill all of it. */
    return madvise(base, arena->bytes, MADV_DONTDUMP) || madvise(base, arena->bytes, MADV_DONTFORK) ? -errno : 0;
}

int arena_map(struct arena *arena, int descriptor) {
    return map(arena, descriptor, PROT_READ | PROT_WRITE);
}

void arena_unmap(struct arena *arena) {
    if (arena->base)
        munmap(arena->base, arena->bytes);
    *arena = (struct arena){0};
}

void arena_unmap_sources(struct arena sources[ARENA_SOURCES]) {
    for (int i = 0; i < ARENA_SOURCES; i++)
        arena_unmap(&sources[i]);
}

static bool within(const struct arena *arena, uint64_t offset, uint64_t bytes) {
    return offset <= arena->bytes && bytes <= arena->bytes - offset;
}

void arena_fault_in(const struct arena *arena, struct frame *slots) {
    uint64_t offset = (uint64_t)frame_get64(slots), bytes = (uint64_t)frame_get64(slots);
    if (!within(arena, offset, bytes))
        return;
    /* Reading is enough: shared memory is mapped writable at the first fault, with its neighbours. */
    for (uint64_t at = 0; at < bytes; at += PAGE)
        (void)*(volatile char *)(arena->base + offset + at);
}

static bool next_move(const struct regions *regions, struct frame *plan, struct move *move) {
    uint32_t region = (uint32_t)frame_get32(plan);
    uint64_t offset = (uint64_t)frame_get64(plan);
    move->arena_offset = (uint64_t)frame_get64(plan);
    move->bytes = (uint64_t)frame_get64(plan);
    move->memory = regions_span(regions, region, offset, move->bytes);
    return move->memory && !plan->broken;
}

/*
 * Copies past the cache, which spares reading the destination first and keeps the job's own data cached. memcpy does
 * that only for one very large block, and a plan may be many blocks of a slot each.
 */
static void copy_streaming(char *to, const char *from, size_t bytes) {
#ifdef __SSE2__
    size_t head = -(uintptr_t)to % CACHE_LINE;
    if (bytes >= head + PAGE) {
        memcpy(to, from, head);
        for (to += head, from += head, bytes -= head; bytes >= CACHE_LINE;
             to += CACHE_LINE, from += CACHE_LINE, bytes -= CACHE_LINE) {
            __builtin_prefetch(from + 8 * CACHE_LINE);
            __m128i a = _mm_loadu_si128((const __m128i *)from), b = _mm_loadu_si128((const __m128i *)from + 1),
                    c = _mm_loadu_si128((const __m128i *)from + 2), d = _mm_loadu_si128((const __m128i *)from + 3);
            _mm_stream_si128((__m128i *)to, a);
            _mm_stream_si128((__m128i *)to + 1, b);
            _mm_stream_si128((__m128i *)to + 2, c);
            _mm_stream_si128((__m128i *)to + 3, d);
        }
        _mm_sfence();
    }
#endif
    memcpy(to, from, bytes);
}

static int copy(const struct arena *arena, const struct regions *regions, struct frame *plan, bool out) {
    for (struct move move; frame_remaining(plan);) {
        if (!next_move(regions, plan, &move))
            return -EPROTO;
        if (!out && move.arena_offset == ZEROS) {
            memset(move.memory, 0, move.bytes);
            continue;
        }
        if (!within(arena, move.arena_offset, move.bytes))
            return -EPROTO;
        char *slot = arena->base + move.arena_offset, *to = out ? slot : move.memory, *from = out ? move.memory : slot;
        if (regions->total_bytes >= STREAMING_FROM)
            copy_streaming(to, from, move.bytes);
        else
            memcpy(to, from, move.bytes);
    }
    return 0;
}

int arena_copy_out(const struct arena *arena, const struct regions *regions, struct frame *plan) {
    return copy(arena, regions, plan, true);
}

int arena_put(const struct arena *arena, uint64_t offset, const char *data, size_t bytes) {
    if (!within(arena, offset, bytes))
        return -EPROTO;
    copy_streaming(arena->base + offset, data, bytes);
    return 0;
}

/* Makes the arena the first of the sources, in place of the one that was used longest ago. */
static int bring_to_front(struct arena sources[ARENA_SOURCES], int descriptor) {
    struct stat status;
    if (fstat(descriptor, &status))
        return -errno;
    int at = 0;
    while (at < ARENA_SOURCES - 1 && sources[at].file != status.st_ino)
        at++;
    struct arena found = sources[at];
    memmove(sources + 1, sources, (size_t)at * sizeof *sources);
    sources[0] = found;
    if (found.base && found.file == status.st_ino)
        return 0;
    arena_unmap(sources);
    return map(sources, descriptor, PROT_READ);
}

/* The slots may be in any of the job's arenas, so each plan brings its own, unless it has only zeros. */
int arena_copy_in(struct arena sources[ARENA_SOURCES], const struct regions *regions, struct frame *plan) {
    if (!plan->descriptor_count)
        return copy(&(struct arena){0}, regions, plan, false);
    int error = bring_to_front(sources, plan->descriptors[0]);
    return error ? error : copy(sources, regions, plan, false);
}
