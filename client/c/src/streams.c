/*
 * Writing streams. Each gathers a chunk in memory of its own, so writers do not wait for one another, and copies it to
 * a slot that the agent has lent. What is left of it at its close is packed with the ends of the others.
 */
#include "call.h"
#include "link.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHUNK_BYTES = 1 << 20,
    NOTES_BYTES = 1 << 20,
    STREAM_NAME_MAX = 4096,
    STREAMS_MAX = 1000000,
    TAILS = 0,
    ABANDONED = -1,
    VETO = -2,
    ANCHOR_EVERY = 4 << 20
};

struct belay_stream {
    belay_t *b;
    int32_t id;
    belay_object_t object; /* its name belongs to the tree of names */
    struct frame chunk;
};

void streams_lose(struct streams *streams) {
    streams->lost = streams->created > 0;
    frame_clear(&streams->lent);
}

void streams_free(struct streams *streams) {
    frame_clear(&streams->lent);
    frame_clear(&streams->notes);
    frame_clear(&streams->tails);
    tdestroy(streams->names, free);
    *streams = (struct streams){0};
}

static struct frame take_notes(struct streams *streams, bool more) {
    struct frame request = {.type = FRAME_STREAMED};
    frame_put32(&request, more);
    frame_put(&request, streams->notes.body, streams->notes.length);
    request.broken |= streams->notes.broken;
    streams->notes.length = 0;
    frame_clear(&streams->lent);
    return request;
}

/* Hands in the slots, filled or not, for new ones. */
static void trade(belay_t *b) {
    struct streams *streams = &b->streams;
    struct frame request = take_notes(streams, true);
    int code = call_with(b, &request, 0, (struct reply){.data = &streams->lent, .target = NO_REGIONS});
    streams->lost |= code != BELAY_OK || streams->lent.broken || !frame_remaining(&streams->lent);
}

static void emit(belay_t *b, int32_t id, const char *data, size_t bytes) {
    struct streams *streams = &b->streams;
    pthread_mutex_lock(&b->calling);
    if (!streams->lost && !frame_remaining(&streams->lent))
        trade(b);
    if (!streams->lost) {
        streams->lost = arena_put(&b->arena, (uint64_t)frame_get64(&streams->lent), data, bytes) != 0;
        frame_put32(&streams->notes, 0);
        frame_put32(&streams->notes, id);
        frame_put32(&streams->notes, (int32_t)bytes);
    }
    streams->tail_chunks += id == TAILS;
    pthread_mutex_unlock(&b->calling);
}

static void flush(belay_t *b, int32_t id, struct frame *chunk) {
    if (chunk->length)
        emit(b, id, chunk->body, chunk->length);
    chunk->length = 0;
}

static void append(belay_t *b, int32_t id, struct frame *chunk, const char *data, size_t bytes) {
    while (bytes && !chunk->broken) {
        size_t part = bytes < CHUNK_BYTES - chunk->length ? bytes : CHUNK_BYTES - chunk->length;
        if (part == CHUNK_BYTES)
            emit(b, id, data, part);
        else
            frame_put(chunk, data, part);
        if (chunk->length == CHUNK_BYTES)
            flush(b, id, chunk);
        data += part;
        bytes -= part;
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

static int enrol(belay_t *b, belay_stream_t *stream, const char *name) {
    struct streams *streams = &b->streams;
    if (tfind(name, &streams->names, compare_names))
        return fail(BELAY_E_INVALID, "the next checkpoint has a stream named '%s' already", name);
    if (streams->created == STREAMS_MAX)
        return fail(BELAY_E_INVALID, "cannot create '%s': a rank may have at most %d streams", name, STREAMS_MAX);
    char *copy = strdup(name);
    if (!copy || !tsearch(copy, &streams->names, compare_names)) {
        free(copy);
        return fail(BELAY_E_SYSTEM, "cannot create '%s': out of memory", name);
    }
    stream->object.name = copy;
    stream->id = ++streams->created;
    streams->open++;
    return BELAY_OK;
}

int belay_create_with(belay_t *b, const belay_object_t *object, belay_stream_t **out) {
    if (!b)
        return no_handle();
    if (!object || !out || b->reader)
        return fail(BELAY_E_INVALID, "a stream needs an attached rank, a description, and a place for its handle");
    *out = NULL;
    if (!object->name || !*object->name || strlen(object->name) > STREAM_NAME_MAX)
        return fail(BELAY_E_INVALID, "a stream's name must have 1 to %d bytes", STREAM_NAME_MAX);
    if (object->kind < BELAY_STREAM || object->kind > BELAY_LINK)
        return fail(BELAY_E_INVALID, "'%s' must be a BELAY_STREAM, FILE, FOLDER or LINK", object->name);
    belay_stream_t *stream = malloc(sizeof *stream);
    if (!stream)
        return fail(BELAY_E_SYSTEM, "cannot create '%s': out of memory", object->name);
    *stream = (belay_stream_t){.b = b, .object = *object};
    pthread_mutex_lock(&b->calling);
    int error = enrol(b, stream, object->name);
    pthread_mutex_unlock(&b->calling);
    if (error)
        free(stream);
    else
        *out = stream;
    return error;
}

int belay_create(belay_t *b, const char *name, belay_stream_t **out) {
    return belay_create_with(b, &(belay_object_t){.name = name, .kind = BELAY_STREAM}, out);
}

int belay_write(belay_stream_t *stream, const void *data, size_t bytes) {
    if (!stream || (!data && bytes))
        return fail(BELAY_E_INVALID, "belay_write needs a stream, and bytes to write");
    append(stream->b, stream->id, &stream->chunk, data, bytes);
    return stream->chunk.broken ? fail(BELAY_E_SYSTEM, "cannot write '%s': out of memory", stream->object.name)
                                : BELAY_OK;
}

/*
 * Now and then an end that its name picks begins a new chunk. A stream that grows then shifts only its neighbours, and
 * the chunks after them stay the same from one checkpoint to the next.
 */
static bool is_anchor(const char *name, size_t bytes) {
    uint64_t hash = 0;
    while (*name)
        hash = (hash ^ hash >> 32 ^ (unsigned char)*name++) * UINT64_C(0x9e3779b97f4a7c15);
    return (hash >> 32) % ANCHOR_EVERY < bytes;
}

static void note_end(struct streams *streams, int32_t kind, const belay_stream_t *stream, int64_t tail) {
    frame_put32(&streams->notes, kind);
    frame_put32(&streams->notes, stream->id);
    frame_put32(&streams->notes, (int32_t)(stream->object.mode & 07777));
    frame_put64(&streams->notes, stream->object.modified);
    frame_put64(&streams->notes, tail);
    frame_put32(&streams->notes, (int32_t)stream->chunk.length);
    frame_put_text(&streams->notes, stream->object.name);
}

static int finish(belay_stream_t *stream, int32_t kind) {
    if (!stream)
        return fail(BELAY_E_INVALID, "the stream is null");
    belay_t *b = stream->b;
    struct streams *streams = &b->streams;
    pthread_mutex_lock(&b->calling);
    if (is_anchor(stream->object.name, stream->chunk.length))
        flush(b, TAILS, &streams->tails);
    int64_t tail = streams->tail_chunks * CHUNK_BYTES + (int64_t)streams->tails.length;
    append(b, TAILS, &streams->tails, stream->chunk.body, stream->chunk.length);
    bool broken = stream->chunk.broken || streams->tails.broken;
    streams->lost |= broken;
    if (!streams->lost) {
        note_end(streams, kind, stream, tail);
        if (streams->notes.length > NOTES_BYTES)
            trade(b);
    }
    streams->open--;
    int result = broken ? fail(BELAY_E_SYSTEM, "cannot write '%s': out of memory", stream->object.name) : BELAY_OK;
    pthread_mutex_unlock(&b->calling);
    frame_clear(&stream->chunk);
    free(stream);
    return result;
}

int belay_close(belay_stream_t *stream) {
    return finish(stream, stream ? stream->object.kind : ABANDONED);
}

int belay_abandon(belay_stream_t *stream) {
    return finish(stream, ABANDONED);
}

int belay_veto(belay_t *b, const char *why) {
    if (!b || b->reader || !why)
        return fail(BELAY_E_INVALID, "belay_veto needs an attached rank, and a cause");
    pthread_mutex_lock(&b->calling);
    note_end(&b->streams, VETO, &(belay_stream_t){.id = ++b->streams.created, .object.name = why}, 0);
    pthread_mutex_unlock(&b->calling);
    return BELAY_OK;
}

int belay_discard(belay_t *b) {
    if (!b)
        return no_handle();
    pthread_mutex_lock(&b->calling);
    int code = streams_end(b, NULL);
    if (!code)
        code = call_with(b, &(struct frame){.type = FRAME_DISCARD}, 0, (struct reply){.target = NO_REGIONS});
    pthread_mutex_unlock(&b->calling);
    return code == CALL_NO_AGENT ? BELAY_OK : code;
}

int belay_expect(belay_t *b, uint64_t bytes) {
    if (!b)
        return no_handle();
    if (atomic_exchange(&b->expected_streams, bytes) != bytes && link_await(b, 0) == LINK_UP)
        link_expect(b);
    return BELAY_OK;
}

int streams_end(belay_t *b, int32_t *count) {
    struct streams *streams = &b->streams;
    if (streams->open)
        return fail(BELAY_E_INVALID, "rank %d has %d streams open: close them first", b->rank, streams->open);
    if (count) {
        flush(b, TAILS, &streams->tails);
        /* No count that the agent may have reached is this one. */
        *count = streams->lost ? -1 : streams->created;
        if (*count > 0) {
            struct frame last = take_notes(streams, false);
            link_send(b, &last);
        }
    }
    streams_free(streams);
    return BELAY_OK;
}
