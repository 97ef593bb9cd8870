package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import java.util.ArrayList;
import java.util.List;

/** The chunks that one image keeps in memory. Several threads may add to it. */
public final class Pins implements AutoCloseable {
    private final JobMemory memory;
    private final List<ChunkRef> chunks = new ArrayList<>();

    Pins(JobMemory memory) {
        this.memory = memory;
    }

    /** Takes over a slot whose content has just been checked or hashed. */
    synchronized void add(ChunkRef chunk, Slot slot) {
        memory.tiers().table().pin(memory.key(chunk), chunk, slot);
        chunks.add(chunk);
    }

    synchronized List<ChunkRef> chunks() {
        return List.copyOf(chunks);
    }

    @Override
    public synchronized void close() {
        chunks.forEach(chunk -> memory.tiers().table().unpin(memory.key(chunk)));
        chunks.clear();
    }
}
