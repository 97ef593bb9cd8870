package dev.belay.service.agent.tier;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.store.Store;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What every job on a node shares to keep and move chunks. */
public record Tiers(
        String node,
        DataPlane plane,
        ChunkPool pool,
        ChunkTable table,
        HeldImages held,
        Store store,
        TierMeters meters,
        Workers workers) {

    /** Takes slots, evicting durable images if that is what it needs. Null if there is still no room. */
    public @Nullable List<Slot> tryTake(SlotArena arena, ChunkPool.Use use, int count) throws IOException {
        while (count <= pool.capacity()) {
            List<Slot> slots = arena.tryTake(use, count);
            if (slots != null || !held.evict(_ -> true)) {
                return slots;
            }
        }
        return null;
    }

    /** Takes slots for bytes that only pass through. Others soon give theirs back, so it waits instead of evicting. */
    public List<Slot> take(SlotArena arena, ChunkPool.Use use, int count, Duration patience)
            throws IOException, InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (long left = patience.toNanos(); left > 0; left = deadline - System.nanoTime()) {
            List<Slot> slots = arena.tryTake(use, count);
            if (slots != null) {
                return slots;
            }
            pool.awaitRoom(use, count, Duration.ofNanos(left));
        }
        throw new IOException("the pool of node " + node + " had no room for " + patience.toSeconds() + " s");
    }
}
