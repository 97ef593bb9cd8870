package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.tier.ImageWriter;

/**
 * How many slots to have faulted in for one rank. A capture never takes the slots of the last good one, so a rank
 * goes back and forth between two sets. It gets a third only if it captures before the last capture is safe.
 */
final class SlotForecast {
    private final ChunkPool pool;
    private int need;
    private boolean hurried;

    SlotForecast(ChunkPool pool) {
        this.pool = pool;
    }

    void expect(long bytes) {
        need = ImageWriter.chunksFor(bytes);
    }

    void captured(long bytes, boolean beforeLastWasSafe) {
        expect(bytes);
        hurried |= beforeLastWasSafe;
    }

    SlotArena.Aim aim(boolean restoreAhead, boolean unsettled) {
        int set = need <= pool.capacity() ? need : pool.reserve();
        return restoreAhead
                ? new SlotArena.Aim(0, 0, 2 * set)
                : new SlotArena.Aim(hurried || !unsettled ? set : 0, 2 * set, 2 * set);
    }
}
