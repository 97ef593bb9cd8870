package dev.belay.dataplane.sys;

import static dev.belay.dataplane.sys.ErrnoException.check;

import java.io.IOException;

/** Waits for any of a set of descriptors to become readable. Safe from any thread. */
public final class Epoll implements AutoCloseable {
    public enum Trigger {
        /** Ready for as long as there is something to read. */
        LEVEL,
        /** Ready once for each arrival, whether or not it is read. */
        EDGE
    }

    private final Descriptor descriptor;

    private Epoll(int fd) {
        descriptor = new Descriptor(fd);
    }

    public static Epoll create() throws IOException {
        return new Epoll(check("epoll_create1", Syscalls.epollCreate()));
    }

    /** Adds a descriptor, with the bits (any but the sign bit) that {@link #await} sets when it is ready. */
    public void add(int watched, Trigger trigger, int tag) throws IOException {
        int fd = descriptor.acquire();
        try {
            check("epoll_ctl(ADD)", Syscalls.epollAdd(fd, watched, trigger == Trigger.EDGE, tag & Integer.MAX_VALUE));
        } finally {
            descriptor.release();
        }
    }

    /** Removes a descriptor, if it is in the set. */
    public void remove(int watched) {
        if (descriptor.tryAcquire()) {
            Syscalls.epollRemove(descriptor.number(), watched);
            descriptor.release();
        }
    }

    /** Waits, without allocating. Returns the union of the tags of the ready descriptors, or 0 if none is. */
    public int await(long timeoutNanos) {
        if (!descriptor.tryAcquire()) {
            throw new IllegalStateException("The epoll set is closed");
        }
        int tags = Syscalls.epollWait(descriptor.number(), Math.max(0, timeoutNanos));
        descriptor.release();
        // What remains after EINTR is a passing shortage of kernel memory, and an early return is allowed.
        return Math.max(0, tags);
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
