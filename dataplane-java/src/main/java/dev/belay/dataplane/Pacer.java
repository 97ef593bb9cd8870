package dev.belay.dataplane;

/**
 * Decides what the thread does between duty cycles. It may share its core with the rank that it serves, where each
 * needless switch costs microseconds, or with threads that compute, which it must neither rob nor wait behind.
 */
final class Pacer {
    /** Who has the next move after a duty cycle. */
    enum Turn {
        /** Nothing happened. */
        NOBODY,
        /** Work that no rank waits for. Polling after it would only take the core from the threads that copy. */
        BACKGROUND,
        /** Ranks have written, and may have written more. */
        AGENT,
        /** A rank has been given a message or credit. */
        RANK,
        /** A rank's lone datagram has left, and an answer may be on its way. */
        PEER
    }

    enum Step {
        CYCLE,
        YIELD,
        SLEEP
    }

    /** How long the core is kept for an answer. */
    private static final long HOLD = 50_000;

    private static final int MOST_HOLDS_SKIPPED = 1024;

    /** A yield this long lost the core. Two close together lost it to a thread that computes, and not to a hiccup. */
    private static final long LONG_YIELD = 500_000;

    private static final int CLOSE_YIELDS = 32;
    private static final long SPELL_PER_LOSS = 16;
    private static final long LONGEST_SPELL = 100_000_000;

    private final long spin;
    private long lastMessage;
    private long holdUntil;
    private int holdPenalty;
    private int holdsToSkip;
    private int suspicion;

    /** Only a sleeper can take the core back from a thread that computes, so until then it sleeps instead of yielding. */
    private long crowdedUntil;

    Pacer(long spin) {
        this.spin = spin;
    }

    Step after(Turn turn, long now) {
        boolean crowded = now < crowdedUntil;
        if (turn == Turn.NOBODY) {
            if (isHolding(now)) {
                return Step.CYCLE;
            }
            return now - lastMessage < spin && !crowded ? Step.YIELD : Step.SLEEP;
        }
        if (holdUntil != 0) {
            holdUntil = 0;
            holdPenalty /= 2;
        }
        if (turn == Turn.BACKGROUND) {
            return Step.CYCLE;
        }
        lastMessage = now;
        if (turn == Turn.AGENT || crowded || spin == 0) {
            return Step.CYCLE;
        }
        if (turn == Turn.PEER && holdsToSkip == 0) {
            holdUntil = now + Math.min(HOLD, spin);
            return Step.CYCLE;
        }
        holdsToSkip -= turn == Turn.PEER ? 1 : 0;
        return Step.YIELD;
    }

    void yielded(long from, long until) {
        long away = until - from;
        if (away <= LONG_YIELD) {
            suspicion = Math.max(0, suspicion - 1);
            return;
        }
        if (suspicion > 0) {
            crowdedUntil = until + Math.min(SPELL_PER_LOSS * away, LONGEST_SPELL);
        }
        suspicion = CLOSE_YIELDS;
    }

    /** A hold that brings nothing may have kept the core from whoever was to answer, so the next ones are skipped. */
    private boolean isHolding(long now) {
        if (holdUntil != 0 && now >= holdUntil) {
            holdUntil = 0;
            holdsToSkip = holdPenalty;
            holdPenalty = Math.min(4 * holdPenalty + 1, MOST_HOLDS_SKIPPED);
        }
        return holdUntil != 0;
    }
}
