package dev.belay.service.agent.tier;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.store.Compression;
import dev.belay.service.store.Store;
import dev.belay.service.store.WatchedStore;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What every job on a node shares to keep and move chunks.
 *
 * @param dataPlane null in a process that reads only the store
 */
public record Tiers(
        String node,
        @Nullable DataPlane dataPlane,
        ChunkPool pool,
        ChunkTable table,
        HeldImages held,
        WatchedStore store,
        Compression compression,
        TierMeters meters,
        Workers workers) {
    /** For reading a store with no service. */
    public static Tiers ofStoreAlone(Store store) {
        return new Tiers(
                "here",
                null,
                ChunkPool.start(8 * ChunkPool.MIN_BYTES, Unshared::new),
                new ChunkTable(),
                new HeldImages(() -> {}),
                new WatchedStore(store),
                Compression.NONE,
                new TierMeters(new SimpleMeterRegistry()),
                new Workers());
    }

    /** Memory that no peer can read. */
    private record Unshared(MemorySegment memory) implements Region {
        @Override
        public long address() {
            return 0;
        }

        @Override
        public int key(int rail) {
            return 0;
        }

        @Override
        public void close() {}
    }

    public DataPlane plane() {
        return Objects.requireNonNull(dataPlane);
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
            arena.awaitRoom(use, count, Duration.ofNanos(left));
        }
        throw new IOException("the pool of node " + node + " had no room for " + patience.toSeconds() + " s");
    }
}
