/*
 * A free job whose ranks pass tokens at random over VCs.
 *
 *     tokens SEED
 *
 * Each VC has a running digest of all that was sent on it, and each message carries it. So the receiver dies on a
 * message that is lost, repeated, out of order, damaged, or from a past that a rollback has undone.
 *
 *     play      send and receive (as at the start)
 *     settle    only receive
 *     report    answers "TOKENS SENT_TO_0 RECEIVED_FROM_0 SENT_TO_1 ..."
 */
#include "control.h"

#include <string.h>

/* There are so few tokens that two ranks can never both be out of credit, each waiting for the other to receive. */
enum { MAX_RANKS = 8, TOKENS_EACH = 16, SMALL_PADDING = 512, MAX_PADDING = 40000 };

struct channel {
    uint64_t messages, digest;
};

static struct {
    int64_t tokens;
    uint64_t random;
    struct channel sent[MAX_RANKS], received[MAX_RANKS];
} state;

struct message {
    struct channel after;
    int64_t tokens;
    uint64_t nonce, padding[MAX_PADDING];
};

static belay_t *belay;
static uint64_t seed;
static int64_t step;

/* The largest go by rendezvous. */
static size_t padding_of(const struct message *message) {
    return message->nonce % 64 == 0 ? MAX_PADDING : message->nonce % 16 == 0 ? message->nonce / 16 % SMALL_PADDING : 0;
}

static size_t size_of(const struct message *message) {
    return offsetof(struct message, padding) + padding_of(message) * sizeof(uint64_t);
}

static struct channel advanced(struct channel channel, const struct message *message) {
    uint64_t digest = mix(mix(channel.digest + message->nonce) + (uint64_t)message->tokens);
    for (size_t i = 0; i < padding_of(message); i++)
        digest = mix(digest + message->padding[i]);
    return (struct channel){channel.messages + 1, digest};
}

static void restore(void) {
    if (check(belay_restore(belay, &step)) == BELAY_FRESH) {
        memset(&state, 0, sizeof state);
        state.tokens = TOKENS_EACH;
        state.random = mix(seed + (uint64_t)belay_rank(belay));
    }
}

/* The state changes only once a message has really gone, so it is whole at every safe point. */
static int give(void) {
    int ranks = belay_ranks(belay);
    uint64_t random = mix(state.random + (uint64_t)step);
    int to = (belay_rank(belay) + 1 + (int)((random >> 8) % (uint64_t)(ranks - 1))) % ranks;
    struct message message;
    message.tokens = state.tokens > 1 && random & 1 ? 2 : 1;
    message.nonce = mix(random);
    for (size_t i = 0; i < padding_of(&message); i++)
        message.padding[i] = mix(random + i);
    message.after = advanced(state.sent[to], &message);

    int result = check(belay_send(belay, to, &message, size_of(&message)));
    if (result == BELAY_OK) {
        state.random = random;
        state.tokens -= message.tokens;
        state.sent[to] = message.after;
    }
    return result;
}

static int take(int timeout_ms) {
    struct message message;
    int from = BELAY_ANY;
    size_t bytes;
    int result = check(belay_recv(belay, &from, &message, sizeof message, &bytes, timeout_ms));
    if (result == BELAY_OK) {
        struct channel due = advanced(state.received[from], &message);
        if (bytes != size_of(&message) || memcmp(&due, &message.after, sizeof due) != 0)
            die("from rank %d came message %llu of %zu bytes, which is not the number %llu that was due", from,
                (unsigned long long)message.after.messages, bytes, (unsigned long long)due.messages);
        state.tokens += message.tokens;
        state.received[from] = due;
    }
    return result;
}

static void report(void) {
    printf("= 0 %lld", (long long)state.tokens);
    for (int other = 0; other < belay_ranks(belay); other++)
        printf(" %llu %llu", (unsigned long long)state.sent[other].messages,
               (unsigned long long)state.received[other].messages);
    printf("\n");
}

int main(int argc, char **argv) {
    if (argc != 2)
        die("usage: tokens SEED");
    seed = (uint64_t)atoll(argv[1]);
    control_open();
    check(belay_attach_with(NULL, -1, -1, BELAY_FREE, &belay));
    if (belay_ranks(belay) < 2 || belay_ranks(belay) > MAX_RANKS)
        die("tokens needs 2 to %d ranks", MAX_RANKS);
    check(belay_protect(belay, "state", &state, sizeof state));
    restore();

    for (int playing = 1;;) {
        char line[LINE_BYTES];
        if (control_read(line, 0)) {
            if (!strcmp(line, "report\n")) {
                report();
            } else {
                playing = !strcmp(line, "play\n");
                answer(BELAY_OK, 0);
            }
        }
        int result = check(belay_safepoint(belay, step));
        if (result == BELAY_OK) {
            /* Giving more eagerly than taking keeps most tokens in flight, which is where a cut can lose them. */
            int giving = playing && state.tokens > 0;
            result = giving && mix(state.random ^ (uint64_t)step) % 4 != 0 ? give() : take(giving ? 0 : 5);
            step++;
        }
        if (result == BELAY_RESTART)
            restore();
        if (result == BELAY_STOP)
            return BELAY_EXIT_STOPPED;
    }
}
