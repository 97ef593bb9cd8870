/* How a test drives a rank program: a command on each line of standard input, and "= CODE TEXT" in answer to each. */
#ifndef CONTROL_H
#define CONTROL_H

#include <belay.h>

#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LINE_BYTES = 512 };

/* With no buffer on standard input, poll sees every command that has not been read. */
static inline void control_open(void) {
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
}

/* Returns whether a command came in time. If the test has gone, so does the rank. */
static inline int control_read(char line[LINE_BYTES], int timeout_ms) {
    if (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, timeout_ms) <= 0)
        return 0;
    if (!fgets(line, LINE_BYTES, stdin))
        exit(EXIT_FAILURE);
    return 1;
}

static inline void answer(int code, long long number) {
    if (code < 0)
        printf("= %d %s\n", code, belay_error());
    else
        printf("= %d %lld\n", code, number);
}

__attribute__((format(printf, 1, 2), noreturn)) static inline void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

static inline int check(int result) {
    if (result < 0)
        die("error %d: %s", result, belay_error());
    return result;
}

static inline uint64_t mix(uint64_t x) {
    x *= 0x9e3779b97f4a7c15u;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93u;
    return x ^ x >> 32;
}

#endif
