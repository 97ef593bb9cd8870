package dev.belay.dataplane.sys;

import java.nio.channels.ClosedChannelException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * A file descriptor that one thread may close while others use it. The number is given back only when the last call
 * has returned, so no call ever reaches a file that reused it.
 */
final class Descriptor {
    private static final int CLOSED = Integer.MIN_VALUE;

    private final int number;
    private final Runnable afterClose;

    /** The count of calls in progress, with the sign bit for closed. */
    private final AtomicInteger state = new AtomicInteger();

    Descriptor(int number) {
        this(number, () -> {});
    }

    Descriptor(int number, Runnable afterClose) {
        this.number = number;
        this.afterClose = afterClose;
    }

    int number() {
        return number;
    }

    boolean isClosed() {
        return state.get() < 0;
    }

    boolean tryAcquire() {
        return state.getAndUpdate(calls -> calls < 0 ? calls : calls + 1) >= 0;
    }

    int acquire() throws ClosedChannelException {
        if (!tryAcquire()) {
            throw new ClosedChannelException();
        }
        return number;
    }

    void release() {
        if (state.decrementAndGet() == CLOSED) {
            dispose();
        }
    }

    /** Wakes every thread that is blocked on this socket. */
    void shutdown() {
        if (tryAcquire()) {
            Syscalls.shutdown(number);
            release();
        }
    }

    void close() {
        if (state.getAndUpdate(calls -> calls | CLOSED) == 0) {
            dispose();
        }
    }

    /** Closes a socket, and wakes the threads that are blocked on it once they can see that it is closed. */
    void closeSocket() {
        if (tryAcquire()) {
            close();
            Syscalls.shutdown(number);
            release();
        }
    }

    private void dispose() {
        Syscalls.close(number);
        afterClose.run();
    }
}
