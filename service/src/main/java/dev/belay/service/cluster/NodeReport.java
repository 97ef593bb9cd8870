package dev.belay.service.cluster;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that an agent has and does. It is sent on every change, and as the heartbeat that renews the node's lease.
 *
 * @param probe the {@link Orders#probe} that the agent had acted on before it made this report
 * @param roster the version of the {@link Orders.Roster} that it has
 * @param leaving the agent is about to end, and should get no new replicas
 * @param storeTrouble why its writes to the store do not get through
 */
public record NodeReport(
        Identity identity,
        long probe,
        long roster,
        boolean leaving,
        Pool pool,
        @Nullable String storeTrouble,
        List<JobReport> jobs) {

    /**
     * What stays the same for as long as the agent runs.
     *
     * @param home stays the same when this agent restarts, and tells it from another of the same name
     * @param endpoint the data plane's addresses and key, new at every start
     * @param store the id in the marker of the store that the agent sees; empty if it sees none
     */
    public record Identity(String home, String domain, String url, String fabric, String endpoint, String store) {}

    public record Pool(long usedBytes, long limitBytes) {}
}
