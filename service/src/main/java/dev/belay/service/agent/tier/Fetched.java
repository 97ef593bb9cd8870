package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Tier;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A chunk that has been checked, for its taker to release. A chunk of zeros has no slot. */
public record Fetched(ChunkRef chunk, @Nullable Slot slot, Tier tier) {
    public MemorySegment content() {
        return (slot == null ? ChunkRef.ZEROS : slot.memory()).asSlice(0, chunk.length());
    }

    /** Adds a holder. */
    public Fetched retain() {
        if (slot != null) {
            slot.retain();
        }
        return this;
    }

    public void release() {
        if (slot != null) {
            slot.release();
        }
    }
}
