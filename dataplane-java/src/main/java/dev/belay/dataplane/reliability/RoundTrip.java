package dev.belay.dataplane.reliability;

/** The smoothed round-trip time and its variation, as TCP measures them, and the waits that follow from them. */
public final class RoundTrip {
    /** How long a receiver may wait for data that can carry its acknowledgement. */
    public static final long ACK_DELAY = 250_000;

    private static final long FIRST_TIMEOUT = 20_000_000;

    private final long minTimeout;
    private final long maxTimeout;
    private long smoothed;
    private long variation;
    private long latest;

    public RoundTrip(long minTimeout, long maxTimeout) {
        this.minTimeout = minTimeout;
        this.maxTimeout = maxTimeout;
    }

    void sample(long nanos) {
        latest = Math.max(nanos, 1);
        if (smoothed == 0) {
            smoothed = latest;
            variation = latest / 2;
        } else {
            variation += (Math.abs(smoothed - latest) - variation) / 4;
            smoothed += (latest - smoothed) / 8;
        }
    }

    /** Zero until measured. */
    public long smoothed() {
        return smoothed;
    }

    /** How long to wait for an acknowledgement after this many timeouts in a row. */
    public long timeout(int backoff) {
        long base = smoothed == 0 ? FIRST_TIMEOUT : smoothed + 4 * variation + ACK_DELAY;
        return Math.min(Math.max(base, minTimeout) << Math.min(backoff, 16), maxTimeout);
    }

    /** How old a datagram that was overtaken must be to count as lost. */
    long reorderingLimit() {
        return Math.max(smoothed, latest) * 5 / 4 + variation;
    }
}
