package dev.belay.service.agent.tier;

import dev.belay.dataplane.ChunkKey;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** One job's share of the memory tier. Its own arena, which no rank maps, has indexes, replicas and bytes in transit. */
public final class JobMemory implements AutoCloseable {
    private final Tiers tiers;
    private final String job;
    private final long jobKey;
    private final SlotArena arena;

    public JobMemory(Tiers tiers, String job) throws IOException {
        this.tiers = tiers;
        this.job = job;
        this.jobKey =
                UUID.nameUUIDFromBytes(job.getBytes(StandardCharsets.UTF_8)).getMostSignificantBits();
        this.arena = tiers.pool().open("belay-" + job, _ -> {});
        // The slots of one epoch's replicas serve the next.
        arena.aim(new SlotArena.Aim(0, 0, Integer.MAX_VALUE));
    }

    public Tiers tiers() {
        return tiers;
    }

    public String job() {
        return job;
    }

    SlotArena arena() {
        return arena;
    }

    ChunkKey key(ChunkRef chunk) {
        return new ChunkKey(jobKey, chunk.high(), chunk.low());
    }

    boolean has(ChunkRef chunk) {
        return tiers.table().has(key(chunk));
    }

    /** This node's copy, checked, for the caller to release. One that is damaged is no longer offered. */
    @Nullable
    Slot borrowSound(ChunkRef chunk) {
        Slot slot = tiers.table().borrow(key(chunk));
        if (slot == null || chunk.matches(slot.memory())) {
            return slot;
        }
        tiers.meters().damaged(Tier.MEMORY);
        tiers.table().markDamaged(key(chunk), slot);
        slot.release();
        return null;
    }

    /** If this node's copy of the chunk was found damaged, replaces it with this sound one, given room. */
    void repair(ChunkRef chunk, Slot sound) throws IOException {
        List<Slot> room = tiers.table().isDamaged(key(chunk)) ? arena.tryTake(ChunkPool.Use.REPLICA, 1) : null;
        if (room != null) {
            MemorySegment.copy(sound.memory(), 0, room.getFirst().memory(), 0, chunk.length());
            try (Pins briefly = new Pins(this)) {
                briefly.add(chunk, room.getFirst());
            }
        }
    }

    @Override
    public void close() {
        arena.close();
    }
}
