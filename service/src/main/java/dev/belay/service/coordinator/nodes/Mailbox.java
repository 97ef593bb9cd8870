package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.Orders;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One agent's current orders. The loop posts them, and the agent's long poll waits for them to change. */
final class Mailbox {
    private @Nullable Orders current;

    synchronized void post(Orders orders) {
        current = orders;
        notifyAll();
    }

    synchronized @Nullable Orders current() {
        return current;
    }

    /** The orders once they are not of this version; null if that takes too long. */
    synchronized @Nullable Orders awaitOtherThan(long version, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (long left = patience.toNanos(); left > 0; left = deadline - System.nanoTime()) {
            if (current != null && current.version() != version) {
                return current;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        return null;
    }
}
