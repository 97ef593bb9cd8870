package dev.belay.dataplane.sys;

import static dev.belay.dataplane.sys.ErrnoException.check;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * A sealed memfd like {@link SharedMemory}, but too large to map whole, so it is mapped a window at a time. All
 * methods are safe from any thread.
 */
public final class SparseFile implements AutoCloseable {
    /** A multiple of every page size. */
    private static final long ALIGNMENT = 1 << 16;

    private final Descriptor descriptor;
    private final long size;

    public SparseFile(String name, long bytes) throws IOException {
        descriptor = new Descriptor(SharedMemory.memfd(name, bytes));
        size = bytes;
    }

    public int descriptor() {
        return descriptor.number();
    }

    /** The window lives as long as the arena, even after this file is closed. */
    public MemorySegment map(long offset, long bytes, Arena arena) throws IOException {
        Objects.checkFromIndexSize(offset, bytes, size);
        long slack = offset % ALIGNMENT;
        long length = slack + bytes;
        int fd = descriptor.acquire();
        try {
            long address = check("mmap of shared memory", Syscalls.mmap(fd, offset - slack, length));
            return MemorySegment.ofAddress(address)
                    .reinterpret(length, arena, _ -> Syscalls.munmap(address, length))
                    .asSlice(slack);
        } finally {
            descriptor.release();
        }
    }

    /** Fills native memory, which the caller keeps open. Unlike a window, it allocates no page for a hole. */
    public void read(long offset, MemorySegment into) throws IOException {
        Objects.checkFromIndexSize(offset, into.byteSize(), size);
        if (!into.isNative() || into.isReadOnly() || !into.scope().isAlive()) {
            throw new IllegalArgumentException("A read needs open, writable, native memory: " + into);
        }
        int fd = descriptor.acquire();
        try {
            check("reading shared memory", Syscalls.readAt(fd, offset, into.address(), into.byteSize()));
        } finally {
            Reference.reachabilityFence(into);
            descriptor.release();
        }
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
