package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/** A rank's unfinished streams. Any number of threads may use it at once. */
final class Outputs {
    /** Small enough to stay in the processor's first cache between its two copies. */
    private static final long STAGING_BYTES = 16 << 10;

    private final MemorySegment handle;
    private final Set<Output> unfinished = ConcurrentHashMap.newKeySet();

    /** There are as many as there were ever streams open at once. */
    private final Queue<MemorySegment> spareBuffers = new ConcurrentLinkedQueue<>();

    /** Keeps the handle from being freed under a thread that creates a stream. */
    private final ReadWriteLock lifetime = new ReentrantReadWriteLock();

    private boolean shut;

    Outputs(MemorySegment handle) {
        this.handle = handle;
    }

    Output create(Entry entry) {
        lifetime.readLock().lock();
        try (var arena = Arena.ofConfined()) {
            if (shut) {
                throw new IllegalStateException("Cannot create '" + entry.name() + "': the rank has detached.");
            }
            MemorySegment object = entry.toStruct(arena);
            MemorySegment out = arena.allocate(ADDRESS);
            Library.check(() -> (int) Library.CREATE_WITH.invokeExact(handle, object, out));
            var output = new Output(this, entry.name(), out.get(ADDRESS, 0));
            unfinished.add(output);
            return output;
        } finally {
            lifetime.readLock().unlock();
        }
    }

    /** Gives up on the streams that were closed without being finished. */
    void abandonClosed() {
        unfinished.stream().filter(output -> !output.isOpen()).forEach(Output::abandon);
    }

    /** After this, no stream touches the handle. */
    void shut() {
        lifetime.writeLock().lock();
        try {
            shut = true;
        } finally {
            lifetime.writeLock().unlock();
        }
        unfinished.forEach(Output::abandon);
    }

    MemorySegment borrow() {
        MemorySegment spare = spareBuffers.poll();
        return spare != null ? spare : Library.buffer(STAGING_BYTES);
    }

    void forget(Output output, MemorySegment borrowed) {
        unfinished.remove(output);
        if (borrowed.byteSize() > 0) {
            spareBuffers.add(borrowed);
        }
    }
}
