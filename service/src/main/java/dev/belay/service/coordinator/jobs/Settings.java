package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Mode;
import java.time.Duration;

/**
 * What an operator can set for a job.
 *
 * @param interval zero for no epochs by the clock
 * @param timeout the deadline of each phase of an epoch, and of a restore
 * @param keep how many durable epochs the store retains
 */
record Settings(Mode mode, Duration interval, Duration timeout, int keep) {
    static final Settings DEFAULTS = new Settings(Mode.LOCKSTEP, Duration.ZERO, Duration.ofMinutes(10), 3);
    static final int MAX_KEEP = 1000;

    Settings keepingAtLeast(int epochs) {
        return new Settings(mode, interval, timeout, Math.clamp(epochs, keep, MAX_KEEP));
    }
}
