package dev.belay.dataplane.sys;

import static dev.belay.dataplane.sys.ErrnoException.check;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * A memfd that is sealed at its size, so a process that it is passed to cannot truncate it under this one. A page costs
 * memory only once it is populated or touched, and address space only once a window on it is mapped. All methods are
 * safe from any thread.
 */
public final class SparseFile implements AutoCloseable {
    /** A multiple of every page size. */
    private static final long ALIGNMENT = 1 << 16;

    private final Descriptor descriptor;
    private final long size;

    /** The name shows in {@code /proc/PID/maps}, and need not be unique. */
    public SparseFile(String name, long bytes) throws IOException {
        this(memfd(name, bytes), bytes);
    }

    private SparseFile(int fd, long bytes) {
        descriptor = new Descriptor(fd);
        size = bytes;
    }

    static SparseFile duplicate(int descriptor) throws IOException {
        long bytes = check("checking that a descriptor is a sealed memfd", Syscalls.sealedSize(descriptor));
        return new SparseFile(check("dup", Syscalls.duplicate(descriptor)), bytes);
    }

    private static int memfd(String name, long bytes) throws IOException {
        if (bytes <= 0) {
            throw new IllegalArgumentException("Shared memory '" + name + "' needs a positive size, not " + bytes);
        }
        try (Arena scratch = Arena.ofConfined()) {
            long text = scratch.allocateFrom(name).address();
            return check("memfd_create " + name, Syscalls.memfdCreate(text, bytes));
        }
    }

    long size() {
        return size;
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

    /**
     * Allocates and maps the pages of a range, so that using it does not fault. New pages are zero; others are kept. A
     * range of exactly one aligned 2 MiB becomes a huge page where the kernel can make one.
     *
     * @param window the range, as {@link #map} gave it; the caller keeps it open
     */
    public void populate(long offset, MemorySegment window) throws IOException {
        long bytes = window.byteSize();
        Objects.checkFromIndexSize(offset, bytes, size);
        int fd = descriptor.acquire();
        try {
            if (bytes > 0) {
                check("allocating shared memory", Syscalls.populate(fd, window.address() - offset, offset, bytes));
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
        Objects.checkFromIndexSize(offset, bytes, size);
        int fd = descriptor.acquire();
        try {
            if (bytes > 0) {
                check("fallocate(PUNCH_HOLE)", Syscalls.punchHole(fd, offset, bytes));
            }
        } finally {
            descriptor.release();
        }
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
