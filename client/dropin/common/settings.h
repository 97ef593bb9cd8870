/* Keys and values, and the files that people write them in. */
#ifndef BELAY_SETTINGS_H
#define BELAY_SETTINGS_H

#include "support.h"

struct settings {
    struct texts keys, values;
};

/* Keys are compared without regard to case. A null value removes the key. */
void settings_put(struct settings *, const char *key, const char *value);
const char *settings_get(const struct settings *, const char *key);
void settings_free(struct settings *);

/* Cuts white space from both ends. */
char *trimmed(char *text);

/* Gives `parse` each line that has more than a comment. Returns false, having said why, if it or the reading fails. */
bool settings_read(struct settings *, const char *path, const char *comment_marks,
                   bool (*parse)(struct settings *, char *line));

/* Sets *number if there is a value. Returns false, having said why, if that is no number. */
bool settings_number(const char *key, const char *value, double *number);

/*
 * Says in one line which of these keys, and of the environment's variables with the prefix, have no effect. `known` has
 * those that do, with a space before and after each.
 */
void settings_tell_ignored(struct texts *keys, const char *prefix, const char *known);

#endif
