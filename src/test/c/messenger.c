/*
 * One of the two ranks of the messaging benchmark. AeronNode.java does the same over Aeron. Both ranks get each
 * command:
 *
 *     stream BYTES MILLISECONDS    rank 0 sends as fast as it can, and answers with the messages and nanoseconds
 *     echo BYTES MILLISECONDS      rank 1 returns each message, and rank 0 answers with the median and the 99th
 *                                  percentile of the round trips, in nanoseconds
 *
 * Every word of every message is checked.
 */
#include "control.h"

#include <stdbool.h>
#include <string.h>
#include <time.h>

enum { MOST_BYTES = 16 << 20, MOST_ECHOES = 1 << 22, BYTES_PER_CLOCK_READ = 64 << 10 };

#define LAST ((uint64_t)1 << 63)

static belay_t *b;
static uint64_t message[MOST_BYTES / 8];
static int64_t trips[MOST_ECHOES];

static int64_t nanoseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static uint64_t stamp(uint64_t number, bool last) {
    return number << 24 | (last ? LAST : 0);
}

static inline void put(int to, size_t bytes, uint64_t number, bool last) {
    uint64_t first = stamp(number, last);
    for (size_t i = 0; i < bytes / 8; i++)
        message[i] = first + i;
    if (check(belay_send(b, to, message, bytes)) != BELAY_OK)
        die("the job was interrupted");
}

/* Returns whether it was the last. */
static inline bool take(int from, size_t bytes, uint64_t number) {
    size_t got;
    if (check(belay_recv(b, &from, message, sizeof message, &got, BELAY_FOREVER)) != BELAY_OK)
        die("the job was interrupted");
    bool last = message[0] & LAST;
    uint64_t first = stamp(number, last), wrong = got ^ bytes;
    for (size_t i = 0; i < bytes / 8; i++)
        wrong |= message[i] ^ (first + i);
    if (wrong)
        die("message %llu is wrong", (unsigned long long)number);
    return last;
}

static void send_stream(size_t bytes, int64_t duration) {
    uint64_t count = 0;
    int64_t start = nanoseconds();
    while (nanoseconds() - start < duration)
        for (size_t sent = 0; sent < BYTES_PER_CLOCK_READ; sent += bytes)
            put(1, bytes, count++, false);
    put(1, bytes, count++, true);
    take(1, 8, count);
    printf("= %llu %lld\n", (unsigned long long)count, (long long)(nanoseconds() - start));
}

static void receive_stream(size_t bytes) {
    uint64_t count = 0;
    while (!take(0, bytes, count++)) {
    }
    put(0, 8, count, true);
}

static int ascending(const void *left, const void *right) {
    int64_t x = *(const int64_t *)left, y = *(const int64_t *)right;
    return (x > y) - (x < y);
}

static void send_echoes(size_t bytes, int64_t duration) {
    size_t count = 0;
    int64_t start = nanoseconds(), before = start;
    for (bool last = false; !last; count++) {
        last = before - start >= duration || count == MOST_ECHOES - 1;
        put(1, bytes, count, last);
        take(1, bytes, count);
        int64_t after = nanoseconds();
        trips[count] = after - before;
        before = after;
    }
    qsort(trips, count, sizeof *trips, ascending);
    printf("= %lld %lld\n", (long long)trips[count / 2], (long long)trips[count * 99 / 100]);
}

static void return_echoes(size_t bytes) {
    bool last = false;
    for (uint64_t count = 0; !last; count++) {
        last = take(0, bytes, count);
        put(0, bytes, count, last);
    }
}

int main(void) {
    control_open();
    check(belay_attach(NULL, -1, -1, &b));
    check(belay_restore(b, NULL));
    for (char line[LINE_BYTES], verb[16];;) {
        size_t bytes;
        long long millis;
        if (!control_read(line, -1))
            continue;
        if (sscanf(line, "%15s %zu %lld", verb, &bytes, &millis) != 3 || !bytes || bytes % 8 || bytes > MOST_BYTES)
            die("bad command: %s", line);
        bool stream = strcmp(verb, "stream") == 0;
        if (belay_rank(b) == 0)
            (stream ? send_stream : send_echoes)(bytes, millis * 1000000);
        else
            (stream ? receive_stream : return_echoes)(bytes);
    }
}
