package dev.belay.dataplane.stats;

import org.jspecify.annotations.Nullable;

/** The depth of one window or queue, which also counts toward the agent's total. */
public final class Level {
    private final @Nullable Level total;
    private long depth;
    private long highWater;

    Level(@Nullable Level total) {
        this.total = total;
    }

    public void add(long change) {
        depth += change;
        highWater = Math.max(highWater, depth);
        if (total != null) {
            total.add(change);
        }
    }

    public void set(long value) {
        add(value - depth);
    }

    public long depth() {
        return depth;
    }

    Depth snapshot(long limit) {
        return new Depth(depth, limit, highWater);
    }
}
