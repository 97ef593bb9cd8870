package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Orders;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The live nodes as a log of changes, so that an agent is told only what it has not heard. */
final class Rosters {
    private record Change(String node, String endpoint) {}

    /** Begins at random, so that an earlier coordinator's version is none of this one's. */
    private long oldest = ThreadLocalRandom.current().nextLong(1, 1L << 62);

    private long version = oldest;
    private final NavigableMap<Long, Change> changes = new TreeMap<>();
    private final Map<String, Long> changedAt = new HashMap<>();
    private Map<String, Grant> operators = Map.of();

    /** The roster that was last made, and for which version. Most agents have the same one. */
    private Orders.@Nullable Roster last;

    private long lastFor;

    /** An empty endpoint says that the node has gone. */
    void set(String node, String endpoint) {
        Long before = changedAt.put(node, ++version);
        if (before != null) {
            changes.remove(before);
        }
        changes.put(version, new Change(node, endpoint));
    }

    void forget(String node) {
        Long gone = changedAt.remove(node);
        if (gone != null) {
            changes.remove(gone);
            oldest = Math.max(oldest, gone);
        }
    }

    void setOperators(Map<String, Grant> next) {
        if (!next.equals(operators)) {
            operators = next;
            version++;
        }
    }

    /** For an agent that has this version; null if that is the current one. */
    Orders.@Nullable Roster since(long known) {
        if (known == version) {
            return null;
        } else if (last == null || last.version() != version || lastFor != known) {
            boolean whole = known < oldest || known > version;
            Map<String, String> endpoints = new HashMap<>();
            (whole ? changes : changes.tailMap(known, false))
                    .values()
                    .forEach(change -> endpoints.put(change.node, change.endpoint));
            last = new Orders.Roster(version, whole, endpoints, operators);
            lastFor = known;
        }
        return last;
    }
}
