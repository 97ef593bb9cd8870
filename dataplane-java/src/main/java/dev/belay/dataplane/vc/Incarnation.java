package dev.belay.dataplane.vc;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One run of a job, as far as this agent needs it to connect VCs. */
final class Incarnation {
    final long id;
    final Map<Integer, Port> ports = new HashMap<>();
    final Map<Integer, String> nodeByRank = new HashMap<>();

    @Nullable
    String thisNode;

    Incarnation(long id) {
        this.id = id;
    }

    boolean isElsewhere(int rank) {
        String node = nodeByRank.get(rank);
        return node != null && !node.equals(thisNode);
    }
}
