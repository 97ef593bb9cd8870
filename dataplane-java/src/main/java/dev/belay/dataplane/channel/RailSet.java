package dev.belay.dataplane.channel;

import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Meters;

/** Which rails reach one peer. Traffic stripes over the live ones; the last one is never given up. */
final class RailSet {
    /** Losses in a row, with no delivery between them, that condemn a rail. */
    private static final int STRIKES = 8;

    /** Datagrams in a row on one rail, so that the fabric can batch them. */
    private static final int BURST = 4;

    private final int all;
    private final byte[] strikes;
    private final Meters meters;
    private int dropped;
    private int current;
    private int burst;

    RailSet(int rails, Meters meters) {
        this.all = (1 << rails) - 1;
        this.strikes = new byte[rails];
        this.meters = meters;
    }

    int dropped() {
        return dropped;
    }

    /** The mask of rails to use, given those whose local port is down. Never empty. */
    int live(int down) {
        int up = (all & ~down) == 0 ? all : all & ~down;
        return (up & ~dropped) == 0 ? up : up & ~dropped;
    }

    int countDown(int down) {
        return Integer.bitCount(all & (down | dropped));
    }

    int next(int down) {
        int live = live(down);
        if (++burst > BURST || (live >> current & 1) == 0) {
            burst = 1;
            current = Channel.railAfter(current, live);
        }
        return current;
    }

    void delivered(int rail) {
        strikes[rail] = 0;
        if ((dropped >> rail & 1) != 0) {
            dropped &= ~(1 << rail);
            meters.count(Counter.RAILS_RESTORED);
        }
    }

    void lost(int rail) {
        if (rail == current) {
            burst = BURST;
        }
        if (++strikes[rail] >= STRIKES) {
            drop(rail);
        }
    }

    void drop(int rail) {
        strikes[rail] = 0;
        if ((dropped | 1 << rail) == all) {
            // With every rail suspect, the fault is the peer's or has moved: try them all.
            dropped = 0;
        } else if ((dropped >> rail & 1) == 0) {
            dropped |= 1 << rail;
            meters.count(Counter.RAILS_DROPPED);
        }
    }
}
