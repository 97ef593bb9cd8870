/* The sentence behind belay_error(), and notices on standard error. */
#ifndef BELAY_ERROR_H
#define BELAY_ERROR_H

/* The public header, with what it declares exported. */
#pragma GCC visibility push(default)
#include "belay.h"
#pragma GCC visibility pop

/* Records the sentence and returns the code. */
int fail(int code, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline int no_handle(void) {
    return fail(BELAY_E_INVALID, "the handle is null: call belay_attach first");
}

void notice(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
