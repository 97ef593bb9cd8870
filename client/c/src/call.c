#include "call.h"

#include "link.h"
#include "port.h"

#include <stdlib.h>
#include <string.h>

static int result(struct frame *frame, int64_t *value) {
    frame->position = 0;
    int code = frame_get32(frame);
    int64_t number = frame_get64(frame);
    const char *text = frame->body + frame->position;
    if (code < 0)
        return fail(code, "%s", text);
    if (frame_remaining(frame))
        notice("%s", text);
    if (value)
        *value = number;
    return code;
}

int call_verdict(belay_t *b) {
    return b->verdict.broken ? fail(BELAY_E_SYSTEM, "out of memory") : result(&b->verdict, NULL);
}

static void swap_port(belay_t *b, struct port *port) {
    pthread_mutex_lock(&b->lock);
    struct port *old = b->port;
    b->port = port;
    b->port_stale = b->state != LINK_UP;
    pthread_mutex_unlock(&b->lock);
    if (old)
        port_close(old);
}

void call_close_port(belay_t *b) {
    swap_port(b, NULL);
}

static int open_port(belay_t *b, struct frame *frame) {
    struct port *port;
    int count = frame->descriptor_count;
    frame->descriptor_count = 0;
    int error = port_open(&port, frame->descriptors, count, &b->interrupt);
    if (!error)
        swap_port(b, port);
    return error;
}

static void report_copy(belay_t *b, int error) {
    struct frame copied = {.type = FRAME_COPIED};
    frame_put_text(&copied, error ? strerror(-error) : NULL);
    link_send(b, &copied);
}

static int obey(belay_t *b, struct reply reply) {
    const struct regions *regions = reply.target ? reply.target : &b->regions;
    int port_error = 0, code = CALL_NO_AGENT;
    for (struct frame *frame; code == CALL_NO_AGENT && (frame = link_next(b)); free(frame)) {
        if (frame->type == FRAME_COPY_OUT)
            report_copy(b, arena_copy_out(&b->arena, regions, frame));
        else if (frame->type == FRAME_COPY_IN)
            report_copy(b, arena_copy_in(b->sources, regions, frame));
        else if (frame->type == FRAME_PORT)
            port_error = open_port(b, frame);
        else if (frame->type == FRAME_DATA && reply.data)
            frame_put(reply.data, frame->body, frame->length);
        else
            code = result(frame, reply.value);
        frame_clear(frame);
    }
    return port_error ? fail(BELAY_E_SYSTEM, "cannot map the message rings: %s", strerror(-port_error)) : code;
}

static void offer_regions(belay_t *b) {
    /* The agent nudges again after its result if it still wants this rank. */
    b->interrupt = 0;
    /* Whatever was being read is read no more. */
    arena_unmap_sources(b->sources);
    if (b->regions.changed || !b->regions_known) {
        struct frame table = {.type = FRAME_REGIONS};
        regions_describe(&b->regions, &table);
        link_send(b, &table);
        b->regions.changed = false;
        b->regions_known = true;
    }
}

int call_with(belay_t *b, struct frame *request, int patience_ms, struct reply reply) {
    int code = CALL_NO_AGENT;
    if (link_await(b, patience_ms) == LINK_REFUSED)
        code = call_verdict(b);
    pthread_mutex_lock(&b->calling);
    if (link_await(b, 0) == LINK_UP) {
        if (!reply.target)
            offer_regions(b);
        link_send(b, request);
        code = obey(b, reply);
    }
    pthread_mutex_unlock(&b->calling);
    frame_clear(request);
    return code;
}

int call_patiently(belay_t *b, struct frame *request, struct reply reply) {
    int code = CALL_NO_AGENT;
    while (code == CALL_NO_AGENT && !request->broken) {
        enum link_state state = link_await(b, AGENT_PATIENCE_MS);
        if (state != LINK_UP && state != LINK_REFUSED)
            break;
        struct frame copy = {.type = request->type};
        frame_put(&copy, request->body, request->length);
        if (reply.data)
            frame_clear(reply.data);
        code = call_with(b, &copy, 0, reply);
    }
    if (code == CALL_NO_AGENT)
        code = request->broken ? fail(BELAY_E_SYSTEM, "out of memory")
                               : fail(BELAY_E_UNREACHABLE, "the agent at %s did not come back", b->socket_path);
    frame_clear(request);
    return code;
}
