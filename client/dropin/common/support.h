/* Messages, memory and lists of text. A program that is out of memory cannot go on, so these end it. */
#ifndef BELAY_SUPPORT_H
#define BELAY_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Writes a line to standard error, and returns false. */
bool complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Whether libbelay's result is no error. If it is one, it is told. */
bool succeeded(int result);

void *resized(void *memory, size_t bytes);
char *formatted(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint64_t text_hash(const char *text);

struct texts {
    char **all;
    size_t count;
};

/* Takes the text over. */
void texts_add(struct texts *, char *text);
void texts_sort_unique(struct texts *);
void texts_free(struct texts *);

#endif
