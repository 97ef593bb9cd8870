package dev.belay.dataplane.sys;

import java.io.IOException;

/** A non-blocking eventfd. Its methods are safe from any thread, allocate nothing, and do nothing once it is closed. */
public final class EventFd implements AutoCloseable {
    private final Descriptor descriptor;

    private EventFd(int fd) {
        descriptor = new Descriptor(fd);
    }

    public static EventFd create() throws IOException {
        return new EventFd(ErrnoException.check("eventfd", Syscalls.eventfd()));
    }

    /** Takes ownership of an eventfd that another process sent. */
    public static EventFd adopt(int descriptor) {
        return new EventFd(descriptor);
    }

    public int descriptor() {
        return descriptor.number();
    }

    public void signal() {
        if (descriptor.tryAcquire()) {
            // It fails only when the counter is full, and then it is signalled already.
            Syscalls.eventfdSignal(descriptor.number());
            descriptor.release();
        }
    }

    /**
     * Resets the counter, and returns the number of signals since the last time. A process that shares the eventfd can
     * make it blocking, so watch such a one edge-triggered instead of draining it.
     */
    public long drain() {
        if (!descriptor.tryAcquire()) {
            return 0;
        }
        long count = Syscalls.eventfdDrain(descriptor.number());
        descriptor.release();
        return Math.max(0, count);
    }

    @Override
    public void close() {
        descriptor.close();
    }
}
