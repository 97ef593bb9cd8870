package dev.belay.dataplane.sys;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** A {@link SparseFile} that is mapped whole. All methods are safe from any thread. */
public final class SharedMemory implements AutoCloseable {
    private final SparseFile file;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment segment;

    private SharedMemory(SparseFile file) throws IOException {
        this.file = file;
        try {
            segment = file.map(0, file.size(), arena);
        } catch (IOException e) {
            file.close();
            throw e;
        }
    }

    /** Makes zeroed memory. */
    public static SharedMemory create(String name, long bytes) throws IOException {
        return new SharedMemory(new SparseFile(name, bytes));
    }

    /** Maps all of a sealed memfd. It keeps a duplicate of the descriptor, and the caller still owns the original. */
    public static SharedMemory map(int descriptor) throws IOException {
        return new SharedMemory(SparseFile.duplicate(descriptor));
    }

    public MemorySegment segment() {
        return segment;
    }

    public int descriptor() {
        return file.descriptor();
    }

    /** See {@link SparseFile#populate}. */
    public void populate(long offset, long bytes) throws IOException {
        file.populate(offset, segment.asSlice(offset, bytes));
    }

    /** See {@link SparseFile#discard}. */
    public void discard(long offset, long bytes) throws IOException {
        file.discard(offset, bytes);
    }

    /**
     * Unmaps the memory. Later use of the segment throws.
     *
     * @throws IllegalStateException if a channel is reading or writing the segment right now; it then stays mapped
     */
    @Override
    public synchronized void close() {
        if (arena.scope().isAlive()) {
            arena.close();
            file.close();
        }
    }
}
