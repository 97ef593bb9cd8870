package dev.belay.dataplane.reliability;

/**
 * How many datagrams may be in flight: slow start, then additive increase, and one decrease per round of losses. A queue
 * that overflows loses many at once, so a few scattered losses are taken for a bad link, which sending less cannot help.
 */
final class Congestion {
    private static final int INITIAL = 16;
    private static final int LEAST = 2;

    /** Deliveries that excuse one loss. */
    private static final int EXCUSE = 50;

    private static final int MOST_EXCUSES = 4;

    private final int most;
    private int window;
    private int threshold;
    private int acknowledged;
    private int goodwill;
    private long decreasedAt = -1;

    Congestion(int most) {
        this.most = most;
        window = Math.min(INITIAL, most);
        threshold = most;
    }

    int window() {
        return window;
    }

    /** A window that is not in use has proved nothing, and does not grow. */
    void onAcknowledged(long sentAt, int inFlight) {
        goodwill = Math.min(goodwill + 1, EXCUSE * MOST_EXCUSES);
        if (window < most
                && sentAt > decreasedAt
                && inFlight * 2 >= window
                && (window < threshold || ++acknowledged >= window)) {
            acknowledged = 0;
            window++;
        }
    }

    void onLoss(long sentAt, long now) {
        if (goodwill >= EXCUSE) {
            goodwill -= EXCUSE;
        } else if (sentAt > decreasedAt) {
            decreasedAt = now;
            threshold = Math.max(window * 7 / 10, Math.min(LEAST, most));
            window = threshold;
        }
    }

    /** Nothing gets through: start slowly again. */
    void onBlackout(long sentAt, long now) {
        goodwill = 0;
        onLoss(sentAt, now);
        window = Math.min(LEAST, most);
    }
}
