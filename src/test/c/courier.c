/*
 * A rank of a free job that sends and receives as it is told. Each buffer has exactly its size, so that a sanitizer
 * sees any byte too many.
 *
 *     send TO BYTES | recv FROM BYTES    a message whose bytes follow from its size; recv answers how many are wrong
 *     restore | checkpoint STEP | wait LEVEL | safepoint STEP | detach     the calls of belay.h
 *     leak                               loses memory, for a test to see that leaks are looked for
 */
#include "control.h"

#include <string.h>

static belay_t *belay;
static int64_t state;
static void *volatile lost;

static unsigned char *allocate(size_t bytes) {
    unsigned char *buffer = malloc(bytes);
    if (!buffer && bytes)
        die("no memory for %zu bytes", bytes);
    return buffer;
}

static void give(int to, size_t bytes) {
    unsigned char *message = allocate(bytes);
    for (size_t at = 0; at < bytes; at++)
        message[at] = (unsigned char)mix(bytes + at);
    answer(belay_send(belay, to, message, bytes), 0);
    free(message);
}

static void take(int from, size_t capacity) {
    unsigned char *message = allocate(capacity);
    size_t bytes = 0;
    int result = belay_recv(belay, &from, message, capacity, &bytes, BELAY_FOREVER);
    long long wrong = bytes != capacity;
    for (size_t at = 0; result == BELAY_OK && at < bytes; at++)
        wrong += message[at] != (unsigned char)mix(bytes + at);
    answer(result, wrong);
    free(message);
}

int main(void) {
    control_open();
    check(belay_attach_with(NULL, -1, -1, BELAY_FREE, &belay));
    check(belay_protect(belay, "state", &state, sizeof state));
    for (char line[LINE_BYTES]; control_read(line, -1);) {
        int number;
        size_t bytes;
        if (sscanf(line, "send %d %zu", &number, &bytes) == 2) {
            give(number, bytes);
        } else if (sscanf(line, "recv %d %zu", &number, &bytes) == 2) {
            take(number, bytes);
        } else if (!strcmp(line, "restore\n")) {
            int64_t step;
            int result = belay_restore(belay, &step);
            answer(result, step);
        } else if (sscanf(line, "checkpoint %d", &number) == 1) {
            answer(belay_checkpoint(belay, number), 0);
        } else if (sscanf(line, "wait %d", &number) == 1) {
            answer(belay_wait(belay, number), 0);
        } else if (sscanf(line, "safepoint %d", &number) == 1) {
            answer(belay_safepoint(belay, number), 0);
        } else if (!strcmp(line, "leak\n")) {
            for (int i = 0; i < 8; i++)
                lost = allocate(1);
            answer(BELAY_OK, 0);
        } else if (!strcmp(line, "detach\n")) {
            answer(belay_detach(belay), 0);
            return EXIT_SUCCESS;
        } else {
            die("no such command: %s", line);
        }
    }
    return EXIT_FAILURE;
}
