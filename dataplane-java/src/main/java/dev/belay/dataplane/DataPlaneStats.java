package dev.belay.dataplane;

import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Depth;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.vc.VcState;
import java.util.Map;

/**
 * The data plane at one moment. Every map by an enum has all of its constants.
 *
 * @param roundTripNanos the mean of the peers' smoothed round-trip times; 0 until one is measured
 * @param vcs the VCs that ranks of this node send on
 * @param peers by node name, those that have been spoken to
 */
public record DataPlaneStats(
        String fabric,
        int rails,
        Map<Counter, Long> counters,
        Map<Gauge, Depth> queues,
        long roundTripNanos,
        Map<VcState, Integer> vcs,
        Map<String, PeerStats> peers) {

    /** One peer. Its congestion window is how many datagrams may be in flight to it just now. */
    public record PeerStats(
            int liveRails,
            int downRails,
            int congestionWindow,
            Map<Counter, Long> counters,
            Map<Gauge, Depth> queues,
            long roundTripNanos,
            Map<VcState, Integer> vcs) {}

    public long count(Counter counter) {
        return counters.getOrDefault(counter, 0L);
    }
}
