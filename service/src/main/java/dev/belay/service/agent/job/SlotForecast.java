package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.tier.ImageWriter;
import dev.belay.service.agent.tier.JobMemory;

/**
 * How many slots to have faulted in for one rank. A capture never takes the slots of the last good one, so a rank
 * goes back and forth between two sets. It gets a third only if it captures before the last capture is safe.
 */
final class SlotForecast {
    /** How far to keep ahead of streams that have outgrown the last capture's. */
    private static final int MOST_AHEAD = 64;

    private final JobMemory memory;
    private int regions;
    private int lastStreamed;
    private int streamed;
    private boolean hurried;
    private boolean announced;

    SlotForecast(JobMemory memory) {
        this.memory = memory;
    }

    void expect(long regionBytes, long streamBytes) {
        regions = ImageWriter.chunksFor(regionBytes);
        lastStreamed = Math.max(lastStreamed, ImageWriter.chunksFor(streamBytes));
        announced = streamBytes > 0;
    }

    /** The streams for the next capture have had this many slots so far. */
    void streamed(int slots) {
        streamed = slots;
    }

    void captured(int regionSlots, int streamSlots, boolean beforeLastWasSafe) {
        regions = regionSlots;
        lastStreamed = streamSlots;
        streamed = 0;
        hurried |= beforeLastWasSafe;
    }

    SlotArena.Aim aim(boolean restoreAhead, boolean unsettled) {
        int set = fitting(regions + lastStreamed);
        if (streamed > 0) {
            int toCome = streamed <= lastStreamed ? lastStreamed - streamed : Math.min(streamed, MOST_AHEAD);
            int spare = fitting(regions + toCome);
            return new SlotArena.Aim(spare, 0, Math.max(2 * set, spare + MOST_AHEAD));
        }
        return restoreAhead && !announced
                ? new SlotArena.Aim(0, 0, 2 * set)
                : new SlotArena.Aim(hurried || !unsettled ? set : 0, 2 * set, 2 * set);
    }

    private int fitting(int slots) {
        return slots <= memory.capacity() ? slots : memory.tiers().pool().reserve();
    }
}
