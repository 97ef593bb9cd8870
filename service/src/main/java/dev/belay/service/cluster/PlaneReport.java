package dev.belay.service.cluster;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.DataPlaneStats;
import dev.belay.dataplane.stats.Depth;
import io.swagger.v3.oas.annotations.media.Schema;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;

/** A node's data plane at one moment: in all, and for each peer that it has spoken to. */
@Schema(name = "DataPlane")
public record PlaneReport(String description, int rails, Traffic total, Map<String, Peer> peers) {
    /** {@code vcs} counts, by state, the VCs that this node's ranks send on. */
    public record Traffic(
            long roundTripMicros, Map<String, Depth> queues, Map<String, Integer> vcs, Map<String, Long> counters) {}

    public record Peer(int liveRails, int congestionWindow, Traffic traffic) {}

    public static PlaneReport of(DataPlane plane) {
        DataPlaneStats stats = plane.stats();
        Map<String, Peer> peers = new TreeMap<>();
        stats.peers()
                .forEach((node, peer) -> peers.put(
                        node,
                        new Peer(
                                peer.liveRails(),
                                peer.congestionWindow(),
                                new Traffic(
                                        peer.roundTripNanos() / 1000,
                                        named(peer.queues()),
                                        named(peer.vcs()),
                                        named(peer.counters())))));
        Traffic total = new Traffic(
                stats.roundTripNanos() / 1000, named(stats.queues()), named(stats.vcs()), named(stats.counters()));
        return new PlaneReport(plane.describe(), stats.rails(), total, peers);
    }

    private static <V> Map<String, V> named(Map<? extends Enum<?>, V> values) {
        Map<String, V> named = new TreeMap<>();
        values.forEach((key, value) -> named.put(key.name().toLowerCase(Locale.ROOT), value));
        return named;
    }
}
