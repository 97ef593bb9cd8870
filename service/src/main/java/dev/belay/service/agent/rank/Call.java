package dev.belay.service.agent.rank;

import dev.belay.service.cluster.EpochState;
import java.util.List;

/** What a rank asks for, one at a time. All but {@link Regions} are answered with a {@link Result}. */
public sealed interface Call {
    record Region(String name, long bytes) {}

    /** The protected regions from now on. Copies name a region by its position here. */
    record Regions(List<Region> table) implements Call {}

    /** A table that cannot be used. Calls that need it fail with this cause. */
    record BadRegions(String cause) implements Call {}

    record Restore() implements Call {}

    record Safepoint(long step) implements Call {}

    /** {@code count} is how often the rank has called it in this incarnation. */
    record Checkpoint(long step, long count) implements Call {}

    record Wait(EpochState level) implements Call {}

    /** A send or receive cannot go on. A negative peer is any, and a negative timeout has no end. */
    record Poll(Port port, int peer, int timeoutMillis, String reason) implements Call {}

    enum Port {
        MISSING,
        WORKING,
        BROKEN
    }
}
