/* Bytes that depend on a seed, a rank, an object's name and their offset. Stored fixtures hold them, so they never
 * change. */
#ifndef PATTERN_H
#define PATTERN_H

#include "control.h"

#include <string.h>

static inline uint64_t salt_of(int64_t seed, int rank, const char *name) {
    uint64_t salt = mix(mix((uint64_t)seed + 1) + (uint64_t)rank);
    for (const char *letter = name; *letter; letter++)
        salt = mix(salt + (uint64_t)*letter);
    return salt;
}

/* Writes an object's bytes from an offset, a multiple of 8, on; or counts the words that differ from them. */
static inline long long pattern(uint64_t salt, uint64_t offset, unsigned char *bytes, size_t size, int writing) {
    long long wrong = 0;
    size_t whole = size & ~(size_t)7;
    for (size_t at = 0; at < whole; at += 8) {
        uint64_t word = mix(salt + offset + at);
        if (writing)
            memcpy(bytes + at, &word, 8);
        else
            wrong += memcmp(bytes + at, &word, 8) != 0;
    }
    uint64_t tail = mix(salt + offset + whole) | 1; /* never what a zeroed region holds */
    if (writing)
        memcpy(bytes + whole, &tail, size - whole);
    else
        wrong += memcmp(bytes + whole, &tail, size - whole) != 0;
    return wrong;
}

#endif
