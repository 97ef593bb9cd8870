package dev.belay.dataplane.fabric;

import java.lang.foreign.MemorySegment;

/** Registered memory. A peer that is told its address and key can read it. */
public interface Region extends AutoCloseable {
    MemorySegment memory();

    /** What a peer calls the first byte. It need not be the address in this process. */
    long address();

    /** What a peer presents to read over this rail. Keys may differ from rail to rail. */
    int key(int rail);

    /**
     * Deregisters, and may block. Afterwards no peer reads the memory, and it may be unmapped. No read into the region
     * may be in flight.
     */
    @Override
    void close();
}
