package dev.belay.cli.api;

import java.time.Instant;

/** A node, as its agent last reported it. */
public record Node(
        String name, String domain, String state, String fabric, String url, Pool pool, int ranks, Instant lastSeen) {

    /** Its memory tier. */
    public record Pool(long usedBytes, long limitBytes) {}
}
