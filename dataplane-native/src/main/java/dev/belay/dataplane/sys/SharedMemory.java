package dev.belay.dataplane.sys;

import static dev.belay.dataplane.sys.ErrnoException.check;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;

/**
 * A mapped memfd. It is sealed at its size, so a process that it is passed to cannot truncate it under this one. It
 * is sparse: a page costs memory only once it is populated or touched. All methods are safe from any thread.
 */
public final class SharedMemory implements AutoCloseable {
    private final Descriptor descriptor;
    private final Arena arena = Arena.ofShared();
    private final MemorySegment segment;

    private SharedMemory(int fd, long address, long bytes) {
        descriptor = new Descriptor(fd, () -> Syscalls.munmap(address, bytes));
        segment = MemorySegment.ofAddress(address).reinterpret(bytes, arena, null);
    }

    /** Makes zeroed memory. The name shows in {@code /proc/PID/maps}, and need not be unique. */
    public static SharedMemory create(String name, long bytes) throws IOException {
        return own(memfd(name, bytes));
    }

    static int memfd(String name, long bytes) throws IOException {
        if (bytes <= 0) {
            throw new IllegalArgumentException("Shared memory '" + name + "' needs a positive size, not " + bytes);
        }
        try (Arena scratch = Arena.ofConfined()) {
            long text = scratch.allocateFrom(name).address();
            return check("memfd_create " + name, Syscalls.memfdCreate(text, bytes));
        }
    }

    /** Maps all of a sealed memfd. It keeps a duplicate of the descriptor, and the caller still owns the original. */
    public static SharedMemory map(int descriptor) throws IOException {
        return own(check("dup", Syscalls.duplicate(descriptor)));
    }

    private static SharedMemory own(int fd) throws IOException {
        try {
            long bytes = check("checking that a descriptor is a sealed memfd", Syscalls.sealedSize(fd));
            return new SharedMemory(fd, check("mmap of " + bytes + " bytes", Syscalls.mmap(fd, 0, bytes)), bytes);
        } catch (IOException e) {
            Syscalls.close(fd);
            throw e;
        }
    }

    public MemorySegment segment() {
        return segment;
    }

    public int descriptor() {
        return descriptor.number();
    }

    /**
     * Allocates and maps the pages of a range, so that using it does not fault. New pages are zero; others are kept. A
     * range of exactly one aligned 2 MiB becomes a huge page where the kernel can make one.
     */
    public void populate(long offset, long bytes) throws IOException {
        Objects.checkFromIndexSize(offset, bytes, segment.byteSize());
        int fd = descriptor.acquire();
        try {
            if (bytes > 0) {
                check("allocating shared memory", Syscalls.populate(fd, segment.address(), offset, bytes));
            }
        } finally {
            descriptor.release();
        }
    }

    /**
     * Gives the pages of a range back to the system. It then reads as zero, in every process. Close any fabric region
     * over it first: a NIC would go on using the old pages.
     */
    public void discard(long offset, long bytes) throws IOException {
        Objects.checkFromIndexSize(offset, bytes, segment.byteSize());
        int fd = descriptor.acquire();
        try {
            if (bytes > 0) {
                check("fallocate(PUNCH_HOLE)", Syscalls.punchHole(fd, offset, bytes));
            }
        } finally {
            descriptor.release();
        }
    }

    /**
     * Unmaps the memory. Later use of the segment throws.
     *
     * @throws IllegalStateException if a channel is reading or writing the segment right now; it then stays mapped
     */
    @Override
    public synchronized void close() {
        if (!descriptor.isClosed()) {
            arena.close();
            descriptor.close();
        }
    }
}
