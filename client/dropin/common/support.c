#include "support.h"

#include <belay.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool complain(const char *format, ...) {
    char line[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "belay: %s\n", line);
    return false;
}

bool succeeded(int result) {
    return result >= 0 || complain("%s", belay_error());
}

static void *needed(void *memory) {
    if (!memory) {
        complain("out of memory");
        abort();
    }
    return memory;
}

void *resized(void *memory, size_t bytes) {
    return needed(realloc(memory, bytes ? bytes : 1));
}

char *formatted(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return needed(length < 0 ? NULL : text);
}

/* FNV-1a. Jobs are named by it, so it must never change. */
uint64_t text_hash(const char *text) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    while (*text)
        hash = (hash ^ (unsigned char)*text++) * UINT64_C(0x100000001b3);
    return hash;
}

void texts_add(struct texts *texts, char *text) {
    if (!(texts->count & (texts->count - 1)))
        texts->all = resized(texts->all, 2 * (texts->count + 1) * sizeof *texts->all);
    texts->all[texts->count++] = text;
}

static int compare(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void texts_sort_unique(struct texts *texts) {
    size_t kept = 0;
    if (texts->count)
        qsort(texts->all, texts->count, sizeof *texts->all, compare);
    for (size_t i = 0; i < texts->count; i++)
        if (kept && !strcmp(texts->all[kept - 1], texts->all[i]))
            free(texts->all[i]);
        else
            texts->all[kept++] = texts->all[i];
    texts->count = kept;
}

void texts_free(struct texts *texts) {
    for (size_t i = 0; i < texts->count; i++)
        free(texts->all[i]);
    free(texts->all);
    *texts = (struct texts){0};
}
