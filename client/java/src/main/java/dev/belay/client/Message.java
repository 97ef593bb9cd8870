package dev.belay.client;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;

/** A message from another rank. Its {@code data} is a read-only view, which the next receive overwrites. */
public record Message(int from, MemorySegment data) implements Received {
    /** A copy to keep. */
    public byte[] toArray() {
        return data.toArray(ValueLayout.JAVA_BYTE);
    }
}
