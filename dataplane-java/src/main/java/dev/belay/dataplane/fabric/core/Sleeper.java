package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.sys.Epoll;
import dev.belay.dataplane.sys.EventFd;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;

/** Where the duty cycle sleeps. A wake-up is never lost, and costs a system call only when it is needed. */
final class Sleeper implements AutoCloseable {
    private static final int RUNNING = 0;
    private static final int ASLEEP = 1;
    private static final int WOKEN = 2;

    final Epoll epoll;
    private final EventFd bell;
    private final AtomicInteger state = new AtomicInteger();

    Sleeper() throws IOException {
        try (var opened = new Resources()) {
            epoll = opened.add(Epoll.create());
            bell = opened.add(EventFd.create());
            epoll.add(bell.descriptor(), Epoll.Trigger.EDGE, 0);
            opened.keep();
        }
    }

    /** Returns the tags of the descriptors that are ready. */
    int sleep(long timeoutNanos) {
        int tags = state.compareAndSet(RUNNING, ASLEEP) ? epoll.await(timeoutNanos) : 0;
        // An exchange, so that what the last waker wrote is visible from here on.
        state.getAndSet(RUNNING);
        return tags;
    }

    void wakeUp() {
        if (state.getAndSet(WOKEN) == ASLEEP) {
            bell.signal();
        }
    }

    @Override
    public void close() {
        epoll.close();
        bell.close();
    }
}
