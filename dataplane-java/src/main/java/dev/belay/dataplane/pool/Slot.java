package dev.belay.dataplane.pool;

import dev.belay.dataplane.fabric.Region;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicInteger;

/** Room for one chunk. It goes back to its arena when the last holder releases it. */
public final class Slot {
    private final SlotArena arena;
    private final int index;
    private final Region region;
    final AtomicInteger holders = new AtomicInteger();

    /** Guarded by the pool. */
    ChunkPool.Use use = ChunkPool.Use.CAPTURE;

    Slot(SlotArena arena, int index, Region region) {
        this.arena = arena;
        this.index = index;
        this.region = region;
    }

    public SlotArena arena() {
        return arena;
    }

    /** Where the slot begins in its arena. */
    public long offset() {
        return (long) index * ChunkPool.SLOT_BYTES;
    }

    public MemorySegment memory() {
        return region.memory();
    }

    public Region region() {
        return region;
    }

    /** Adds a holder. Only a holder may call it. */
    public Slot retain() {
        holders.incrementAndGet();
        return this;
    }

    public void release() {
        int left = holders.decrementAndGet();
        if (left < 0) {
            throw new IllegalStateException("a slot was released twice");
        }
        if (left == 0) {
            arena.pool.giveBack(this);
        }
    }

    int index() {
        return index;
    }
}
