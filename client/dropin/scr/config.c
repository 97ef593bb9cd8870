/*
 * SCR's settings. A line is KEY=VALUE, or for STORE, CKPT and GROUPS that and more such pairs. Those are kept under
 * keys such as "STORE=/tmp COUNT".
 */
#include "library.h"

#include "settings.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct settings from_file, from_program;
static bool file_is_read, file_is_good;

static bool has_children(const char *key) {
    return !strcasecmp(key, "STORE") || !strcasecmp(key, "CKPT") || !strcasecmp(key, "GROUPS");
}

/* Takes a key, or a value, which may have quotes. */
static char *take(const char **at, const char *ends) {
    const char *start = *at + strspn(*at, " \t"), *quote = *start == '"' ? strchr(start + 1, '"') : NULL;
    size_t length = quote ? (size_t)(quote - ++start) : strcspn(start, ends);
    *at = start + length + (quote != NULL);
    *at += strspn(*at, " \t");
    return formatted("%.*s", (int)length, start);
}

static void remove_children(struct settings *settings, const char *parent) {
    size_t length = strlen(parent);
    for (size_t i = settings->keys.count; i-- > 0;)
        if (!strncasecmp(settings->keys.all[i], parent, length) && settings->keys.all[i][length] == '=')
            settings_put(settings, settings->keys.all[i], NULL);
}

/* Applies a line. If it ends in a key alone, returns that, to be freed. */
static char *apply(struct settings *settings, const char *line) {
    char *scope = NULL, *asked = NULL;
    while (!asked && *line) {
        char *word = take(&line, "= \t"), *key = scope ? formatted("%s %s", scope, word) : formatted("%s", word);
        if (*line != '=' || !*word) {
            asked = formatted("%s", key);
        } else {
            line++;
            bool parent = !scope && has_children(key);
            char *raw = take(&line, parent || scope ? " \t" : ""), *value = trimmed(raw);
            /* A question about one of its children sets no parent. */
            if (!parent || !*line || strchr(line, '='))
                settings_put(settings, key, *value ? value : NULL);
            if (parent && *value)
                scope = formatted("%s=%s", key, value);
            else if (parent)
                remove_children(settings, key);
            free(raw);
        }
        free(word);
        free(key);
    }
    free(scope);
    return asked;
}

static bool parse_line(struct settings *settings, char *line) {
    char *asked = apply(settings, line);
    free(asked);
    return !asked;
}

/* $NAME and ${NAME}. */
static char *expand(const char *text) {
    const char *sign = strchr(text, '$');
    if (!sign)
        return formatted("%s", text);
    bool braced = sign[1] == '{';
    const char *name = sign + 1 + braced, *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    bool valid = end > name && (!braced || *end == '}');
    char *variable = formatted("%.*s", (int)(end - name), name), *rest = expand(valid ? end + braced : sign + 1);
    const char *value = !valid ? "$" : getenv(variable);
    char *whole = formatted("%.*s%s%s", (int)(sign - text), text, value ? value : "", rest);
    free(variable);
    free(rest);
    return whole;
}

static char *lookup(const char *key) {
    const char *value = getenv(key);
    if (!value && !(value = settings_get(&from_file, key)) && !(value = settings_get(&from_program, key)))
        return NULL;
    return expand(value);
}

/* The program's settings can say where the file is, so it is read again after each change of those. */
bool config_load(void) {
    if (!file_is_read) {
        settings_free(&from_file);
        char *named = lookup("SCR_CONF_FILE"), *prefix = lookup("SCR_PREFIX");
        char *path = named ? formatted("%s", named) : formatted("%s/.scrconf", prefix ? prefix : ".");
        file_is_good = (!named && access(path, F_OK)) || settings_read(&from_file, path, "#", parse_line);
        file_is_read = true;
        free(path);
        free(prefix);
        free(named);
    }
    return file_is_good;
}

char *config_text(const char *key) {
    config_load();
    return lookup(key);
}

bool config_number(const char *key, double *number) {
    char *value = config_text(key);
    bool ok = settings_number(key, value, number);
    free(value);
    return ok;
}

bool config_has_global_store(void) {
    const struct settings *sources[] = {&from_file, &from_program};
    for (size_t source = 0; source < 2; source++)
        for (size_t i = 0; i < sources[source]->keys.count; i++)
            if (!strncasecmp(sources[source]->keys.all[i], "STORE=", 6) &&
                !strcasecmp(sources[source]->values.all[i], "WORLD"))
                return true;
    return false;
}

void config_tell_ignored(void) {
    struct texts keys = {0};
    const struct settings *sources[] = {&from_file, &from_program};
    for (size_t source = 0; source < 2; source++)
        for (size_t i = 0; i < sources[source]->keys.count; i++)
            if (!strchr(sources[source]->keys.all[i], '='))
                texts_add(&keys, formatted("%s", sources[source]->keys.all[i]));
    settings_tell_ignored(
        &keys, "SCR_",
        " ENABLE CONF_FILE PREFIX PREFIX_SIZE PREFIX_PURGE CACHE_BASE CACHE_BYPASS CACHE_SIZE CURRENT COPY_TYPE"
        " SET_FAILURES GLOBAL_RESTART FLUSH_ON_RESTART CHECKPOINT_INTERVAL CHECKPOINT_SECONDS"
        " CHECKPOINT_OVERHEAD HALT_SECONDS HALT_EXIT END_TIME ");
}

const char *SCR_Config(const char *setting) {
    char *key = setting ? apply(&from_program, setting) : NULL;
    file_is_read &= key || scr.phase != CLOSED;
    char *value = key ? config_text(key) : NULL;
    free(key);
    return value;
}

const char *SCR_Configf(const char *format, ...) {
    char *setting;
    va_list arguments;
    va_start(arguments, format);
    int length = format ? vasprintf(&setting, format, arguments) : -1;
    va_end(arguments);
    if (length < 0)
        return NULL;
    const char *value = SCR_Config(setting);
    free(setting);
    return value;
}
