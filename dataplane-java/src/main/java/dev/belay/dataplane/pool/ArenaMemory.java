package dev.belay.dataplane.pool;

import dev.belay.dataplane.sys.SparseFile;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.Map;

/**
 * An arena's file, mapped a window at a time. Any arena may grow as large as the pool, and a few hundred of those,
 * mapped whole, would be more than the address space.
 */
final class ArenaMemory {
    private static final long WINDOW_BYTES = 1L << 30;

    private final SparseFile file;
    private final Arena lifetime = Arena.ofShared();
    private final Map<Long, MemorySegment> windows = new HashMap<>();

    ArenaMemory(String name, long bytes) throws IOException {
        file = new SparseFile(name, Math.ceilDiv(bytes, WINDOW_BYTES) * WINDOW_BYTES);
    }

    int descriptor() {
        return file.descriptor();
    }

    /** Faults in a range that lies within one window, as a slot or an aligned pair of them does. */
    MemorySegment populate(long offset, long bytes) throws IOException {
        MemorySegment range = window(offset - offset % WINDOW_BYTES).asSlice(offset % WINDOW_BYTES, bytes);
        file.populate(offset, range);
        return range;
    }

    void discard(long offset, long bytes) throws IOException {
        file.discard(offset, bytes);
    }

    void close() {
        lifetime.close();
        file.close();
    }

    private synchronized MemorySegment window(long start) throws IOException {
        MemorySegment window = windows.get(start);
        if (window == null) {
            window = file.map(start, WINDOW_BYTES, lifetime);
            windows.put(start, window);
        }
        return window;
    }
}
