package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.Slot;
import java.lang.foreign.MemorySegment;

/** A slot that begins with this many bytes of an image. */
public record Filled(Slot slot, int length) {
    MemorySegment content() {
        return slot.memory().asSlice(0, length);
    }

    public void release() {
        slot.release();
    }
}
