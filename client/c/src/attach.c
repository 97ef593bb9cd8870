/* The life of a handle: attach, detach, and what happens to open handles at exit and at fork. */
#include "call.h"
#include "environment.h"
#include "link.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

/* Not a public flag. */
enum { FLAG_READER = 1 << 16 };

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static belay_t *open_handles;

static void say_goodbye(belay_t *b) {
    pthread_mutex_lock(&b->lock);
    b->closing = true;
    pthread_mutex_unlock(&b->lock);
    link_send(b, &(struct frame){.type = FRAME_DETACH});
}

static void lock_handles(void) {
    pthread_mutex_lock(&open_lock);
}

static void unlock_handles(void) {
    pthread_mutex_unlock(&open_lock);
}

/* Other threads may still be in calls, so nothing is freed. */
static void at_exit(int status, void *unused) {
    (void)unused;
    lock_handles();
    for (belay_t *b = open_handles; b && status == 0; b = b->next_open)
        say_goodbye(b);
    unlock_handles();
}

/* A child that kept the socket open would hide its parent's death. */
static void in_child(void) {
    for (; open_handles; open_handles = open_handles->next_open) {
        close(open_handles->socket);
        close(open_handles->bell);
        open_handles->bell = -1;
    }
    unlock_handles();
}

static void install_handlers(void) {
    on_exit(at_exit, NULL);
    pthread_atfork(lock_handles, unlock_handles, in_child);
}

static belay_t *create(void) {
    belay_t *b = calloc(1, sizeof *b);
    if (!b)
        return NULL;
    b->control = mmap(NULL, sizeof *b->control, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (b->control == MAP_FAILED) {
        free(b);
        return NULL;
    }
    b->socket = b->bell = -1;
    b->due_at = -1;
    pthread_mutexattr_t recursive;
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&b->calling, &recursive);
    pthread_mutexattr_destroy(&recursive);
    pthread_mutex_init(&b->writing, NULL);
    pthread_mutex_init(&b->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&b->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return b;
}

static void destroy(belay_t *b) {
    call_close_port(b);
    if (b->socket >= 0)
        close(b->socket);
    if (b->bell >= 0)
        close(b->bell);
    munmap(b->control, sizeof *b->control);
    regions_free(&b->regions);
    streams_free(&b->streams);
    saved_forget(&b->saved);
    frame_clear(&b->introduction);
    frame_clear(&b->verdict);
    free(b->socket_path);
    free(b->history);
    pthread_cond_destroy(&b->changed);
    pthread_mutex_destroy(&b->lock);
    pthread_mutex_destroy(&b->writing);
    pthread_mutex_destroy(&b->calling);
    free(b);
}

static int join(belay_t *b) {
    if (b->introduction.broken)
        return fail(BELAY_E_SYSTEM, "cannot attach: out of memory");
    if (!(b->socket_path = environment_socket()))
        return BELAY_E_UNREACHABLE;
    if ((b->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        return fail(BELAY_E_SYSTEM, "cannot attach: %s", strerror(errno));
    int error = link_start(b);
    if (error)
        return error;
    enum link_state state = link_await_admission(b, AGENT_PATIENCE_MS);
    if (state == LINK_UP)
        return BELAY_OK;
    link_stop(b);
    return state == LINK_REFUSED ? call_verdict(b)
                                 : fail(BELAY_E_UNREACHABLE, "the agent at %s does not answer", b->socket_path);
}

static int attach(const char *job, int rank, int ranks, unsigned flags, belay_t **out) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!out)
        return fail(BELAY_E_INVALID, "there must be a place for the handle");
    *out = NULL;
    if (job && !*job)
        return fail(BELAY_E_INVALID, "the job's name is empty");
    belay_t *b = create();
    if (!b)
        return fail(BELAY_E_SYSTEM, "cannot attach: out of memory");
    b->reader = flags & FLAG_READER;
    frame_put32(&b->introduction, (int32_t)flags);
    frame_put32(&b->introduction, rank);
    frame_put32(&b->introduction, ranks);
    frame_put_text(&b->introduction, job);
    environment_describe(&b->introduction);
    int error = join(b);
    if (error) {
        destroy(b);
        return error;
    }
    pthread_once(&once, install_handlers);
    lock_handles();
    b->next_open = open_handles;
    open_handles = b;
    unlock_handles();
    *out = b;
    return BELAY_OK;
}

int belay_attach_with(const char *job, int rank, int ranks, unsigned flags, belay_t **out) {
    return flags & FLAG_READER ? fail(BELAY_E_INVALID, "unknown flags %#x", flags)
                               : attach(job, rank, ranks, flags, out);
}

int belay_open(const char *job, int64_t epoch, belay_t **out) {
    int code =
        epoch < 0 ? fail(BELAY_E_INVALID, "an epoch's number cannot be negative") : attach(job, 0, 1, FLAG_READER, out);
    if (code)
        return code;
    (*out)->saved.label.epoch = epoch;
    code = belay_saved(*out, &(belay_saved_t){0});
    if (code == BELAY_FRESH)
        code = fail(BELAY_E_NOT_FOUND, "job %s has no checkpoint", job ? job : getenv("BELAY_JOB"));
    if (code) {
        belay_detach(*out);
        *out = NULL;
    }
    return code;
}

int belay_attach(const char *job, int rank, int ranks, belay_t **out) {
    return belay_attach_with(job, rank, ranks, 0, out);
}

int belay_detach(belay_t *b) {
    lock_handles();
    belay_t **place = &open_handles;
    while (*place && *place != b)
        place = &(*place)->next_open;
    bool open = *place;
    if (open)
        *place = b->next_open;
    unlock_handles();
    if (!open)
        return fail(BELAY_E_INVALID, "belay_detach needs a handle that this process has attached");
    say_goodbye(b);
    link_stop(b);
    destroy(b);
    return BELAY_OK;
}

int belay_rank(const belay_t *b) {
    return b ? b->rank : no_handle();
}

int belay_ranks(const belay_t *b) {
    return b ? b->ranks : no_handle();
}
