package dev.belay.service.cluster;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the coordinator wants of one agent.
 *
 * @param version differs whenever the rest does
 * @param probe changes when the coordinator wants a fresh report
 * @param inspection changes when the coordinator wants a {@link PlaneReport}; 0 if it never has
 * @param roster null when the agent has the current one
 */
public record Orders(
        long version,
        long term,
        long probe,
        long inspection,
        Duration lease,
        @Nullable Roster roster,
        List<JobOrders> jobs) {
    /** How long the coordinator keeps an agent's request for orders waiting. */
    public static final Duration POLL_WAIT = Duration.ofSeconds(20);

    /**
     * The live nodes, and the operators whom an agent answers.
     *
     * @param whole if not, it has only the nodes that have changed since the version that the agent last reported
     * @param endpoints of the data planes, by node; empty for one that has gone
     * @param operators by the hashes of their tokens
     */
    public record Roster(long version, boolean whole, Map<String, String> endpoints, Map<String, Grant> operators) {}
}
