package dev.belay.cli.api;

import java.util.Map;

/** A node's data plane at one moment. Queues, VC states and counters are by their names. */
public record Plane(String description, int rails, Traffic total, Map<String, Peer> peers) {
    public record Depth(long depth, long limit, long highWater) {}

    public record Traffic(
            long roundTripMicros, Map<String, Depth> queues, Map<String, Integer> vcs, Map<String, Long> counters) {}

    public record Peer(int liveRails, int congestionWindow, Traffic traffic) {}
}
