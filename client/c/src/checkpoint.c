/* Protecting, saving and restoring state. */
#include "call.h"
#include "link.h"

#include <inttypes.h>

int belay_protect(belay_t *b, const char *name, void *address, size_t bytes) {
    if (!b)
        return no_handle();
    int error = regions_protect(&b->regions, name, address, bytes);
    /* The agent readies whole slots, so growth within a mebibyte is not worth a system call. */
    uint64_t expected = (b->regions.total_bytes + 0xfffff) & ~UINT64_C(0xfffff);
    if (!error && expected > b->expected_bytes) {
        b->expected_bytes = expected;
        if (link_await(b, 0) == LINK_UP)
            link_expect(b);
    }
    return error;
}

int belay_restore(belay_t *b, int64_t *step) {
    if (!b)
        return no_handle();
    call_close_port(b);
    int code;
    do
        code = call(b, &(struct frame){.type = FRAME_RESTORE}, AGENT_PATIENCE_MS, step);
    while (code == CALL_NO_AGENT && link_await(b, AGENT_PATIENCE_MS) == LINK_UP);
    if (code == CALL_NO_AGENT)
        return fail(BELAY_E_UNREACHABLE, "cannot restore: the agent at %s did not come back", b->socket_path);
    if (code >= 0) {
        b->checkpoint_calls = 0;
        b->checkpoint_missed = false;
    }
    return code;
}

static int bad_step(belay_t *b, int64_t step) {
    return b ? fail(BELAY_E_INVALID, "step %" PRId64 " is not between 0 and 2^63 - 2", step) : no_handle();
}

static __attribute__((noinline)) int ask(belay_t *b, int64_t step) {
    struct frame request = {.type = FRAME_SAFEPOINT};
    frame_put64(&request, step);
    int code = call(b, &request, 0, NULL);
    return code == CALL_NO_AGENT ? BELAY_OK : code;
}

int belay_safepoint(belay_t *b, int64_t step) {
    if (!b || (uint64_t)step >= INT64_MAX)
        return bad_step(b, step);
    /*
     * The agent lowers hold_at and then reads step. With both sides sequentially consistent, either it sees this
     * step or this safe point sees the hold.
     */
    b->control->step = step;
    return step < b->control->hold_at ? BELAY_OK : ask(b, step);
}

int belay_checkpoint(belay_t *b, int64_t step) {
    if (!b || (uint64_t)step >= INT64_MAX)
        return bad_step(b, step);
    b->control->step = step;
    struct frame request = {.type = FRAME_CHECKPOINT};
    frame_put64(&request, step);
    frame_put64(&request, ++b->checkpoint_calls);
    int code = call(b, &request, 0, NULL);
    b->checkpoint_missed = code == CALL_NO_AGENT;
    return b->checkpoint_missed ? BELAY_OK : code;
}

int belay_wait(belay_t *b, int level) {
    if (!b)
        return no_handle();
    if (level != BELAY_COMMITTED && level != BELAY_DURABLE)
        return fail(BELAY_E_INVALID, "level %d is neither BELAY_COMMITTED nor BELAY_DURABLE", level);
    if (b->checkpoint_missed)
        return fail(BELAY_E_FAILED, "rank %d had no agent at its last checkpoint, so nothing was saved", b->rank);
    struct frame request = {.type = FRAME_WAIT};
    frame_put32(&request, level);
    int code = call(b, &request, 0, NULL);
    return code == CALL_NO_AGENT
               ? fail(BELAY_E_FAILED, "rank %d lost its agent, and cannot tell whether its checkpoint is safe", b->rank)
               : code;
}
