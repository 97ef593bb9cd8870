package dev.belay.cli.api;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node, as its agent last reported it. Only a node that is asked for by name has its data plane. */
public record Node(
        String name,
        String domain,
        String state,
        String fabric,
        String url,
        Pool pool,
        int ranks,
        List<String> jobs,
        Instant lastSeen,
        @Nullable Plane dataPlane) {

    /** Its memory tier. */
    public record Pool(long usedBytes, long limitBytes) {}
}
