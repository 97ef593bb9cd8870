package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.JobOrders;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Processes that ask for a rank's place and do not simply get it. By session; none of it outlives the coordinator. */
final class Claims {
    /** Those that were turned away. */
    final Map<Long, JobOrders.Seat> refused = new HashMap<>();

    /** Those whose place is taken, with the probes that will tell whether its holder still lives. */
    final Map<Long, Map<String, Long>> contested = new HashMap<>();

    void retain(Set<Long> sessions) {
        refused.keySet().retainAll(sessions);
        contested.keySet().retainAll(sessions);
    }
}
