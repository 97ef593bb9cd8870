package dev.belay.service.cluster;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An incarnation, as one agent needs to know it.
 *
 * @param timeout the deadline of a phase
 * @param placement null while no rank uses VCs, and when the agent has the current one
 * @param finished of the ranks that this node has broken VCs with, those that have simply finished
 * @param failedCuts the newest cuts that failed while open; VCs must not wait for them
 */
public record Run(
        RankReport.Member member,
        Mode mode,
        Duration timeout,
        RestorePlan restore,
        @Nullable Barrier barrier,
        @Nullable Placement placement,
        Set<Integer> finished,
        List<Long> failedCuts,
        Base base) {
    public Run with(RestorePlan plan, @Nullable Barrier its) {
        return new Run(member, mode, timeout, plan, its, placement, finished, failedCuts, base);
    }

    /**
     * The durable epoch that an image refers to if it goes straight to the store.
     *
     * @param maps of the ranks on this node
     */
    public record Base(long sequence, Map<Integer, String> maps) {
        public static final Base NONE = new Base(0, Map.of());
    }

    public record Placement(long version, Map<Integer, String> nodes) {}

    /**
     * Something for all ranks to do at one cut.
     *
     * @param id the epoch's number, or for a roll-back a negative number
     * @param step each rank acts at its first safe point at or past it. While it is null, safe points hold.
     * @param patience how long a safe point may hold
     */
    public record Barrier(long id, Action action, @Nullable Long step, Duration patience) {
        public Barrier withoutStop() {
            return new Barrier(id, action == Action.CAPTURE_AND_STOP ? Action.CAPTURE : action, step, patience);
        }
    }

    public enum Action {
        CAPTURE,
        CAPTURE_AND_STOP,
        ROLL_BACK
    }
}
