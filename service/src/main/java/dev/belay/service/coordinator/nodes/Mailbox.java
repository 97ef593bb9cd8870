package dev.belay.service.coordinator.nodes;

import dev.belay.dataplane.pool.Monitors;
import dev.belay.service.cluster.Orders;
import java.time.Duration;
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
        return Monitors.await(this, () -> current != null && current.version() != version, patience) ? current : null;
    }
}
