#include "settings.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t find(const struct settings *settings, const char *key) {
    size_t at = 0;
    while (at < settings->keys.count && strcasecmp(settings->keys.all[at], key) != 0)
        at++;
    return at;
}

void settings_put(struct settings *settings, const char *key, const char *value) {
    size_t at = find(settings, key);
    char *own_key = formatted("%s", key);
    if (at < settings->keys.count) {
        free(settings->keys.all[at]);
        free(settings->values.all[at]);
        settings->keys.all[at] = settings->keys.all[--settings->keys.count];
        settings->values.all[at] = settings->values.all[--settings->values.count];
    }
    if (value) {
        texts_add(&settings->keys, own_key);
        texts_add(&settings->values, formatted("%s", value));
    } else {
        free(own_key);
    }
}

const char *settings_get(const struct settings *settings, const char *key) {
    size_t at = find(settings, key);
    return at < settings->keys.count ? settings->values.all[at] : NULL;
}

void settings_free(struct settings *settings) {
    texts_free(&settings->keys);
    texts_free(&settings->values);
}

char *trimmed(char *text) {
    text += strspn(text, " \t\r\n");
    for (char *end = text + strlen(text); end > text && strchr(" \t\r\n", end[-1]);)
        *--end = '\0';
    return text;
}

/* A mark inside a word is part of it, as in a path. */
static void cut_comment(char *line, const char *marks) {
    for (char *at = line; *at; at++)
        if (strchr(marks, *at) && (at == line || isspace((unsigned char)at[-1]))) {
            *at = '\0';
            return;
        }
}

bool settings_read(struct settings *settings, const char *path, const char *comment_marks,
                   bool (*parse)(struct settings *, char *line)) {
    FILE *file = fopen(path, "re");
    if (!file)
        return complain("cannot read %s: %s", path, strerror(errno));
    char *buffer = NULL;
    size_t capacity = 0;
    bool ok = true;
    ssize_t length;
    for (int number = 1; ok && (length = getline(&buffer, &capacity, file)) >= 0; number++) {
        char *line = buffer + (strncmp(buffer, "\xef\xbb\xbf", 3) ? 0 : 3);
        if (strlen(buffer) != (size_t)length) {
            ok = complain("%s is not UTF-8 text: save it as that", path);
            break;
        }
        cut_comment(line, comment_marks);
        line = trimmed(line);
        ok = !*line || parse(settings, line) || complain("line %d of %s is not of the form KEY=VALUE", number, path);
    }
    if (ok && ferror(file))
        ok = complain("cannot read %s: %s", path, strerror(errno));
    free(buffer);
    fclose(file);
    return ok;
}

bool settings_number(const char *key, const char *value, double *number) {
    char *end;
    if (!value)
        return true;
    *number = strtod(value, &end);
    return (end != value && (!*end || *end == '#') && *number >= -1 && *number < 1e15) ||
           complain("%s is '%s', and must be a number", key, value);
}

void settings_tell_ignored(struct texts *keys, const char *prefix, const char *known) {
    for (char **entry = environ; *entry; entry++)
        if (!strncmp(*entry, prefix, strlen(prefix)))
            texts_add(keys, formatted("%.*s", (int)strcspn(*entry, "="), *entry));
    texts_sort_unique(keys);
    char *line = formatted("%s", "");
    for (size_t i = 0; i < keys->count; i++) {
        const char *key = keys->all[i];
        char *word = formatted(" %s ", key + (strncmp(key, prefix, strlen(prefix)) ? 0 : strlen(prefix))),
             *before = line;
        if (!strcasestr(known, word)) {
            line = formatted("%s%s%s", before, *before ? ", " : "", key);
            free(before);
        }
        free(word);
    }
    if (*line)
        complain("these settings have no effect on Belay: %s", line);
    free(line);
    texts_free(keys);
}
