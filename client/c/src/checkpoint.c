/* Protecting, saving and restoring state. */
#include "call.h"
#include "link.h"

#include <inttypes.h>

static const char *const NO_AGENT = "had no agent at its last checkpoint";
static const char *const TOO_LATE = "answered a request for a checkpoint that had been given up";

static int protect(belay_t *b, const char *name, void *address, size_t bytes, struct reference reference) {
    if (!b)
        return no_handle();
    int error = regions_protect(&b->regions, name, address, bytes, reference);
    /* The agent readies whole slots, so growth within a mebibyte is not worth a system call. */
    uint64_t expected = (b->regions.total_bytes + 0xfffff) & ~UINT64_C(0xfffff);
    if (!error && expected > b->expected_bytes) {
        b->expected_bytes = expected;
        if (link_await(b, 0) == LINK_UP)
            link_expect(b);
    }
    return error;
}

int belay_protect(belay_t *b, const char *name, void *address, size_t bytes) {
    return protect(b, name, address, bytes, (struct reference){0});
}

int belay_protect_ref(belay_t *b, const char *name, void *const *address, const size_t *bytes) {
    if (!address || !bytes)
        return fail(BELAY_E_INVALID, "belay_protect_ref needs the places of a pointer and of a size");
    return protect(b, name, *address, *address ? *bytes : 0, (struct reference){address, bytes});
}

int belay_unprotect(belay_t *b, const char *name) {
    return b ? regions_unprotect(&b->regions, name) : no_handle();
}

/* Comes before each call that may copy the regions. */
static int prepare(belay_t *b) {
    if (b->reader)
        return fail(BELAY_E_INVALID, "a handle from belay_open can only read");
    saved_forget(&b->saved);
    return regions_refresh(&b->regions);
}

int belay_restore(belay_t *b, int64_t *step) {
    if (!b)
        return no_handle();
    pthread_mutex_lock(&b->calling);
    int code = prepare(b);
    code = code ? code : streams_end(b, NULL);
    pthread_mutex_unlock(&b->calling);
    if (code)
        return code;
    call_close_port(b);
    code = call_patiently(b, &(struct frame){.type = FRAME_RESTORE}, (struct reply){.value = step});
    /* The agent has taken back whatever it had lent to a stream that began meanwhile. */
    pthread_mutex_lock(&b->calling);
    streams_lose(&b->streams);
    pthread_mutex_unlock(&b->calling);
    if (code >= 0) {
        b->checkpoint_calls = 0;
        b->checkpoint_missed = NULL;
        b->due_at = -1;
    }
    return code;
}

static int bad_step(belay_t *b, int64_t step) {
    return b ? fail(BELAY_E_INVALID, "step %" PRId64 " is not between 0 and 2^63 - 2", step) : no_handle();
}

static __attribute__((noinline)) int ask(belay_t *b, int64_t step, bool tell) {
    int code = prepare(b);
    if (code)
        return code;
    struct frame request = {.type = FRAME_SAFEPOINT};
    frame_put64(&request, step);
    frame_put32(&request, tell);
    b->control->calls = b->checkpoint_calls;
    code = call_with(b, &request, 0, (struct reply){0});
    b->due_at = code == BELAY_DUE ? step : -1;
    return code == CALL_NO_AGENT ? BELAY_OK : code;
}

static inline int pass(belay_t *b, int64_t step, bool tell) {
    if (!b || (uint64_t)step >= INT64_MAX)
        return bad_step(b, step);
    /*
     * The agent lowers hold_at and then reads step. With both sides sequentially consistent, either it sees this
     * step or this safe point sees the hold.
     */
    b->control->step = step;
    b->due_at = -1;
    return step < b->control->hold_at ? BELAY_OK : ask(b, step, tell);
}

int belay_safepoint(belay_t *b, int64_t step) {
    return pass(b, step, false);
}

int belay_due(belay_t *b, int64_t step) {
    return pass(b, step, true);
}

static int capture(belay_t *b, int64_t step) {
    int32_t streams;
    int code = prepare(b);
    if (code || (code = streams_end(b, &streams)))
        return code;
    b->control->step = step;
    struct frame request = {.type = FRAME_CHECKPOINT};
    frame_put64(&request, step);
    frame_put64(&request, b->due_at == step ? 0 : ++b->checkpoint_calls);
    b->control->calls = b->checkpoint_calls;
    frame_put32(&request, streams);
    b->due_at = -1;
    int64_t not_taken = 0;
    code = call_with(b, &request, 0, (struct reply){.value = &not_taken});
    b->checkpoint_missed = code == CALL_NO_AGENT ? NO_AGENT : not_taken ? TOO_LATE : NULL;
    return code == CALL_NO_AGENT ? BELAY_OK : code;
}

int belay_checkpoint(belay_t *b, int64_t step) {
    if (!b || (uint64_t)step >= INT64_MAX)
        return bad_step(b, step);
    /* No stream may begin between the end of the last and the capture. */
    pthread_mutex_lock(&b->calling);
    int code = capture(b, step);
    pthread_mutex_unlock(&b->calling);
    return code;
}

int belay_request(belay_t *b, int then) {
    return !b || b->reader || (then != BELAY_OK && then != BELAY_STOP) ? BELAY_E_INVALID : link_request(b, 1u << then);
}

static int await(belay_t *b, int level, bool block) {
    if (!b)
        return no_handle();
    if (level != BELAY_COMMITTED && level != BELAY_DURABLE)
        return fail(BELAY_E_INVALID, "level %d is neither BELAY_COMMITTED nor BELAY_DURABLE", level);
    if (b->checkpoint_missed)
        return fail(BELAY_E_FAILED, "rank %d %s, so nothing was saved", b->rank, b->checkpoint_missed);
    struct frame request = {.type = FRAME_WAIT};
    frame_put32(&request, level);
    frame_put32(&request, block);
    int code = call_with(b, &request, 0, (struct reply){.target = NO_REGIONS});
    return code == CALL_NO_AGENT
               ? fail(BELAY_E_FAILED, "rank %d lost its agent, and cannot tell whether its checkpoint is safe", b->rank)
               : code;
}

int belay_wait(belay_t *b, int level) {
    return await(b, level, true);
}

int belay_test(belay_t *b, int level) {
    return await(b, level, false);
}
