package dev.belay.dataplane.pool;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Keeps the agent's background work off the cores while ranks wait for their own copy. */
public final class CopyGate {
    /** A copy that is slower than this has a stopped rank behind it, which must not hold up the rest. */
    private static final long SLOWEST_NANOS_PER_BYTE = 1;

    private static final long SLACK_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private int copying;
    private long overdueAt = System.nanoTime();

    public synchronized void enter(long bytes) {
        copying++;
        long due = System.nanoTime() + SLACK_NANOS + bytes * SLOWEST_NANOS_PER_BYTE;
        if (due - overdueAt > 0) {
            overdueAt = due;
        }
    }

    public synchronized void leave() {
        if (--copying == 0) {
            notifyAll();
        }
    }

    /** Waits for the copies that are under way. */
    public synchronized void await() throws InterruptedException {
        Monitors.await(this, () -> copying == 0, Duration.ofNanos(overdueAt - System.nanoTime()));
    }
}
