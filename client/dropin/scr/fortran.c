/* The Fortran names. A string is padded with spaces, and its length follows the other arguments. */
#include "library.h"

#include <stdlib.h>
#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

static char *from_fortran(const char *text, size_t length) {
    while (length && text[length - 1] == ' ')
        length--;
    return formatted("%.*s", (int)length, text);
}

static int to_fortran(int result, const char *text, char *padded, size_t room) {
    size_t length = strlen(text);
    if (length > room)
        return status(complain("'%s' does not fit in a string of %zu characters", text, room));
    memset(mempcpy(padded, text, length), ' ', room - length);
    return result;
}

static int with_name(int (*call)(const char *), const char *padded, size_t length) {
    char *name = from_fortran(padded, length);
    int result = call(name);
    free(name);
    return result;
}

EXPORTED void scr_init_(int *error) {
    *error = SCR_Init();
}
EXPORTED void scr_finalize_(int *error) {
    *error = SCR_Finalize();
}
EXPORTED void scr_need_checkpoint_(int *needed, int *error) {
    *error = SCR_Need_checkpoint(needed);
}
EXPORTED void scr_should_exit_(int *should, int *error) {
    *error = SCR_Should_exit(should);
}
EXPORTED void scr_start_checkpoint_(int *error) {
    *error = SCR_Start_checkpoint();
}
EXPORTED void scr_complete_checkpoint_(const int *valid, int *error) {
    *error = SCR_Complete_checkpoint(*valid);
}
EXPORTED void scr_complete_output_(const int *valid, int *error) {
    *error = SCR_Complete_output(*valid);
}
EXPORTED void scr_complete_restart_(const int *valid, int *error) {
    *error = SCR_Complete_restart(*valid);
}
EXPORTED void scr_current_(const char *name, int *error, size_t length) {
    *error = with_name(SCR_Current, name, length);
}
EXPORTED void scr_drop_(const char *name, int *error, size_t length) {
    *error = with_name(SCR_Drop, name, length);
}
EXPORTED void scr_delete_(const char *name, int *error, size_t length) {
    *error = with_name(SCR_Delete, name, length);
}
EXPORTED void scr_get_version_(char *version, int *error, size_t room) {
    *error = to_fortran(SCR_SUCCESS, SCR_Get_version(), version, room);
}

EXPORTED void scr_config_(const char *padded, char *value, int *error, size_t length, size_t room) {
    char *setting = from_fortran(padded, length), *found = (char *)SCR_Config(setting);
    *error = to_fortran(SCR_SUCCESS, found ? found : "", value, room);
    free(found);
    free(setting);
}

EXPORTED void scr_start_output_(const char *padded, const int *flags, int *error, size_t length) {
    char *name = from_fortran(padded, length);
    *error = SCR_Start_output(name, *flags);
    free(name);
}

EXPORTED void scr_have_restart_(int *have, char *padded, int *error, size_t room) {
    char name[SCR_MAX_FILENAME] = "";
    *error = to_fortran(SCR_Have_restart(have, name), name, padded, room);
}

EXPORTED void scr_start_restart_(char *padded, int *error, size_t room) {
    char name[SCR_MAX_FILENAME] = "";
    *error = to_fortran(SCR_Start_restart(name), name, padded, room);
}

EXPORTED void scr_route_file_(const char *padded, char *routed, int *error, size_t length, size_t room) {
    char *original = from_fortran(padded, length), path[SCR_MAX_FILENAME] = "";
    *error = to_fortran(SCR_Route_file(original, path), path, routed, room);
    free(original);
}
