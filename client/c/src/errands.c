/* What a rank may know and change of its own job. */
#include "call.h"

#include <stdlib.h>

/* As in Errand.java. */
enum errand { HISTORY, DELETE, ABANDON, CONFIGURE };

enum { SAVED_BYTES = 20 };

static int run(belay_t *b, enum errand kind, int64_t epoch, const char *setting, const char *value,
               struct frame *answer) {
    if (!b)
        return no_handle();
    struct frame request = {.type = FRAME_ERRAND};
    frame_put32(&request, kind);
    frame_put64(&request, epoch);
    frame_put_text(&request, setting);
    frame_put_text(&request, value);
    return call_patiently(b, &request, (struct reply){.data = answer, .target = NO_REGIONS});
}

int belay_history(belay_t *b, const belay_saved_t **checkpoints, size_t *count) {
    if (!checkpoints || !count)
        return fail(BELAY_E_INVALID, "belay_history needs places for the checkpoints and their number");
    *checkpoints = NULL;
    *count = 0;
    /* This waits until the job's parent is picked, and this rank's last checkpoint is complete. */
    int code = belay_select(b, BELAY_NEWEST);
    if (code != BELAY_OK)
        return code;
    struct frame answer = {0};
    if ((code = run(b, HISTORY, 0, NULL, NULL, &answer)) == BELAY_OK) {
        size_t found = answer.length / SAVED_BYTES;
        free(b->history);
        if (!(b->history = calloc(found + 1, sizeof *b->history)) || answer.broken)
            code = fail(BELAY_E_SYSTEM, "cannot list the checkpoints: out of memory");
        for (; code == BELAY_OK && *count < found; ++*count) {
            b->history[*count].epoch = frame_get64(&answer);
            b->history[*count].step = frame_get64(&answer);
            b->history[*count].ranks = frame_get32(&answer);
        }
        *checkpoints = b->history;
    }
    frame_clear(&answer);
    return code == BELAY_OK && !*count ? BELAY_FRESH : code;
}

int belay_reject(belay_t *b, int64_t epoch) {
    return run(b, ABANDON, epoch, NULL, NULL, NULL);
}

int belay_delete(belay_t *b, int64_t epoch) {
    return run(b, DELETE, epoch, NULL, NULL, NULL);
}

int belay_configure(belay_t *b, const char *setting, const char *value) {
    return run(b, CONFIGURE, 0, setting, value, NULL);
}
