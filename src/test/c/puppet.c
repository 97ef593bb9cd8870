/*
 * A rank that does as it is told. Each command is answered with the call's result, and a number or the error.
 *
 *     attach FLAGS | restore | safepoint STEP | due STEP | checkpoint STEP | wait LEVEL | unprotect NAME | detach
 *     protect NAME BYTES    protects a new, zeroed region; with a known name, in place of the old one
 *     swapped NAME BYTES    the same by reference, for two buffers that change places at each fill
 *     invert NAME AT BYTES  inverts these bytes of a region
 *     fill SEED             fills all regions with bytes that depend on seed, rank, name and offset
 *     verify SEED           answers how many words differ from that
 *     send TO NUMBER        sends the number over a VC
 *     recv FROM             answers the next number from that rank
 *     churn STEP            checkpoints, then at once overwrites every page, the last first
 *     run STEP              from here on behaves as a job does, 200 steps a second, and takes commands between steps
 *     step                  answers the step that a running job has reached
 *
 * Regions named "fixed..." have the bytes of seed 0 whatever the seed, and the one named "zeros" stays zero. More
 * commands are in puppet_objects.h.
 *
 * A running job's state at step S is "fill S". It exits when told to stop, and prints "rolled back to S" once it has
 * verified a rollback.
 */
#include "puppet_objects.h"

#include <time.h>

enum { MAX_REGIONS = 64, STEP_MS = 5, PAGE = 4096 };

static struct region {
    char name[LINE_BYTES];
    void *bytes, *other;
    size_t size;
    int filled;
} regions[MAX_REGIONS];
static int region_count;

static belay_t *belay;
static int running;
static int64_t step, next_step_ms;

static int64_t now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static struct region *find(const char *name) {
    struct region *region = regions;
    while (region < regions + region_count && strcmp(region->name, name) != 0)
        region++;
    return region;
}

static void *zeroed(size_t size) {
    void *bytes = calloc(size ? size : 1, 1);
    if (!bytes)
        die("no memory for %zu bytes", size);
    return bytes;
}

static int protect(const char *name, size_t size, int swapped) {
    struct region *region = find(name);
    if (region == regions + region_count && ++region_count > MAX_REGIONS)
        die("too many regions");
    free(region->bytes);
    free(region->other);
    *region = (struct region){.bytes = zeroed(size), .size = size, .other = swapped ? zeroed(size) : NULL};
    strcpy(region->name, name);
    return swapped ? belay_protect_ref(belay, name, &region->bytes, &region->size)
                   : belay_protect(belay, name, region->bytes, size);
}

static int unprotect(const char *name) {
    struct region *region = find(name);
    if (region < regions + region_count) {
        free(region->bytes);
        free(region->other);
        *region = (struct region){0};
    }
    return belay_unprotect(belay, name);
}

/* Writes the pattern of a seed, or counts the words that differ from it. */
static long long cover(int64_t seed, int writing) {
    long long wrong = 0;
    for (struct region *region = regions; region < regions + region_count; region++) {
        int fixed = !strncmp(region->name, "fixed", 5);
        if (!region->size || (fixed && writing && region->filled))
            continue;
        if (region->other && writing) {
            void *last = region->bytes;
            region->bytes = region->other;
            region->other = last;
        }
        region->filled |= writing;
        if (strcmp(region->name, "zeros") != 0)
            wrong += pattern(salt_of(fixed ? 0 : seed, belay_rank(belay), region->name), 0, region->bytes, region->size,
                             writing);
        else
            for (size_t at = 0; at < region->size && !writing; at++)
                wrong += ((char *)region->bytes)[at] != 0;
    }
    return wrong;
}

static void invert(struct region *region, size_t from, size_t bytes) {
    for (size_t at = from; at < from + bytes; at++)
        ((unsigned char *)region->bytes)[at] ^= 0xff;
}

static int churn(int64_t at_step) {
    int result = belay_checkpoint(belay, at_step);
    for (int i = region_count; i-- > 0;)
        for (size_t end = regions[i].size; end > 0; end -= end < PAGE ? end : PAGE)
            invert(&regions[i], end - 1, 1);
    return result;
}

static void take_step(void) {
    cover(step, 1);
    int result = check(belay_safepoint(belay, step));
    if (result == BELAY_STOP) {
        printf("stopped at %lld\n", (long long)step);
        exit(BELAY_EXIT_STOPPED);
    }
    if (result == BELAY_RESTART) {
        if (check(belay_restore(belay, &step)) == BELAY_OK && cover(step, 0) != 0)
            die("the state restored for step %lld is wrong", (long long)step);
        printf("rolled back to %lld\n", (long long)step);
        next_step_ms = now_ms();
        return;
    }
    step++;
    /* By the clock, so that a rank that was held up catches up with the others. */
    next_step_ms += STEP_MS;
}

static void obey(const char *line) {
    char name[LINE_BYTES];
    long long number = 0, from;
    int result = BELAY_OK, peer;
    if (sscanf(line, "attach %lld", &number) == 1) {
        result = belay_attach_with(NULL, -1, -1, (unsigned)number, &belay);
    } else if (sscanf(line, "protect %s %lld", name, &number) == 2) {
        result = protect(name, (size_t)number, 0);
    } else if (sscanf(line, "swapped %s %lld", name, &number) == 2) {
        result = protect(name, (size_t)number, 1);
    } else if (sscanf(line, "unprotect %s", name) == 1) {
        result = unprotect(name);
    } else if (sscanf(line, "invert %s %lld %lld", name, &from, &number) == 3) {
        invert(find(name), (size_t)from, (size_t)number);
    } else if (sscanf(line, "due %lld", &number) == 1) {
        result = belay_due(belay, number);
    } else if (!strcmp(line, "restore\n")) {
        result = belay_restore(belay, &step);
        number = step;
    } else if (sscanf(line, "safepoint %lld", &number) == 1) {
        result = belay_safepoint(belay, number);
    } else if (sscanf(line, "checkpoint %lld", &number) == 1) {
        result = belay_checkpoint(belay, number);
    } else if (sscanf(line, "churn %lld", &number) == 1) {
        result = churn(number);
    } else if (sscanf(line, "request %lld", &number) == 1) {
        result = belay_request(belay, (int)number);
    } else if (sscanf(line, "wait %lld", &number) == 1) {
        result = belay_wait(belay, (int)number);
    } else if (sscanf(line, "send %d %lld", &peer, &number) == 2) {
        result = belay_send(belay, peer, &number, sizeof number);
    } else if (sscanf(line, "recv %d", &peer) == 1) {
        result = belay_recv(belay, &peer, &number, sizeof number, &(size_t){0}, BELAY_FOREVER);
    } else if (sscanf(line, "fill %lld", &number) == 1) {
        cover(number, 1);
    } else if (sscanf(line, "verify %lld", &number) == 1) {
        number = cover(number, 0);
    } else if (sscanf(line, "run %lld", &number) == 1) {
        running = 1;
        step = number;
        next_step_ms = now_ms();
    } else if (!strcmp(line, "step\n")) {
        number = step;
    } else if (!strcmp(line, "detach\n")) {
        answer(belay_detach(belay), 0);
        exit(EXIT_SUCCESS);
    } else if (!obey_for_objects(&belay, line, &result, &number)) {
        die("no such command: %s", line);
    }
    answer(result, number);
}

int main(void) {
    control_open();
    for (char line[LINE_BYTES];;) {
        int64_t until_step = next_step_ms - now_ms();
        if (control_read(line, !running ? -1 : until_step > 0 ? (int)until_step : 0))
            obey(line);
        else if (running)
            take_step();
    }
}
