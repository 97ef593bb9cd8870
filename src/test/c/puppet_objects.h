/*
 * The puppet's commands for streams and saved objects. PIECE, a multiple of 8, is how much goes in each call.
 *
 *     open EPOCH | saved | size RANK NAME     the calls of belay.h; saved answers the epoch
 *     list RANK                               answers how many objects
 *     stream NAME BYTES SEED PIECE            writes a stream
 *     streams THREADS EACH BYTES SEED         so many threads each write so many streams, named s0, s1, ...
 *     begin NAME | abandon                    leaves a stream open, and gives it up
 *     read RANK SEED PIECE                    reads all the rank's objects, and answers how many words are wrong
 *     peek RANK NAME OFFSET SEED              the same for 8 bytes of one
 */
#include "pattern.h"

#include <pthread.h>

static int write_stream(belay_t *belay, const char *name, uint64_t size, int64_t seed, size_t piece) {
    unsigned char *bytes = malloc(piece);
    belay_stream_t *stream;
    int result = belay_create(belay, name, &stream);
    for (uint64_t at = 0; result == BELAY_OK && at < size; at += piece) {
        size_t part = size - at < piece ? size - at : piece;
        pattern(salt_of(seed, belay_rank(belay), name), at, bytes, part, 1);
        check(belay_write(stream, bytes, part));
    }
    free(bytes);
    return result == BELAY_OK ? belay_close(stream) : result;
}

struct writer {
    pthread_t thread;
    belay_t *belay;
    long long first, count, bytes, seed;
};

static void *write_streams(void *argument) {
    struct writer *writer = argument;
    for (long long i = writer->first; i < writer->first + writer->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "s%lld", i);
        check(write_stream(writer->belay, name, (uint64_t)writer->bytes, writer->seed, 4096));
    }
    return NULL;
}

static void write_at_once(int threads, struct writer each) {
    struct writer *writers = calloc((size_t)threads, sizeof *writers);
    for (int i = 0; i < threads; i++, each.first += each.count) {
        writers[i] = each;
        if (pthread_create(&writers[i].thread, NULL, write_streams, &writers[i]))
            die("cannot start a thread");
    }
    for (int i = 0; i < threads; i++)
        pthread_join(writers[i].thread, NULL);
    free(writers);
}

static int read_all(belay_t *belay, int rank, int64_t seed, size_t piece, long long *wrong) {
    const belay_object_t *objects;
    size_t count;
    unsigned char *bytes = malloc(piece);
    int result = belay_list(belay, rank, &objects, &count);
    for (const belay_object_t *object = objects; result == BELAY_OK && object < objects + count; object++)
        for (uint64_t at = 0; result == BELAY_OK && at < object->bytes; at += piece) {
            size_t part = object->bytes - at < piece ? object->bytes - at : piece;
            result = belay_read(belay, rank, object->name, at, bytes, part);
            *wrong += pattern(salt_of(seed, rank, object->name), at, bytes, part, 0);
        }
    free(bytes);
    return result;
}

/* Returns whether the command is one of these. */
static int obey_for_objects(belay_t **belay, const char *line, int *result, long long *number) {
    static belay_stream_t *begun;
    char name[LINE_BYTES];
    long long a, b, c;
    int rank;
    if (sscanf(line, "open %lld", &a) == 1) {
        *result = belay_open(NULL, a, belay);
    } else if (!strcmp(line, "saved\n")) {
        belay_saved_t saved;
        *result = belay_saved(*belay, &saved);
        *number = saved.epoch;
    } else if (sscanf(line, "size %d %s", &rank, name) == 2) {
        uint64_t bytes;
        *result = belay_size(*belay, rank, name, &bytes);
        *number = (long long)bytes;
    } else if (sscanf(line, "list %d", &rank) == 1) {
        size_t count;
        *result = belay_list(*belay, rank, &(const belay_object_t *){0}, &count);
        *number = (long long)count;
    } else if (sscanf(line, "streams %d %lld %lld %lld", &rank, &a, &b, &c) == 4) {
        write_at_once(rank, (struct writer){.belay = *belay, .count = a, .bytes = b, .seed = c});
    } else if (sscanf(line, "stream %s %lld %lld %lld", name, &a, &b, &c) == 4) {
        *result = write_stream(*belay, name, (uint64_t)a, b, (size_t)c);
    } else if (sscanf(line, "begin %s", name) == 1) {
        *result = belay_create(*belay, name, &begun);
    } else if (!strcmp(line, "abandon\n")) {
        *result = belay_abandon(begun);
    } else if (sscanf(line, "read %d %lld %lld", &rank, &a, &b) == 3) {
        *result = read_all(*belay, rank, a, (size_t)b, number);
    } else if (sscanf(line, "peek %d %s %lld %lld", &rank, name, &a, &b) == 4) {
        unsigned char word[8] = {0};
        *result = belay_read(*belay, rank, name, (uint64_t)a, word, sizeof word);
        *number = pattern(salt_of(b, rank, name), (uint64_t)a, word, sizeof word, 0);
    } else {
        return 0;
    }
    return 1;
}
