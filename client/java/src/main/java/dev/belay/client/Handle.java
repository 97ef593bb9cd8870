package dev.belay.client;

import java.lang.foreign.MemorySegment;
import java.util.ConcurrentModificationException;
import java.util.concurrent.atomic.AtomicBoolean;

/** A {@code belay_t}. It turns what would corrupt memory in C, two threads at once or use after free, into errors. */
final class Handle {
    final MemorySegment address;

    /** Counts the calls after which libbelay may read from another checkpoint. */
    long safePoints;

    private final String owner;
    private final AtomicBoolean inUse = new AtomicBoolean();
    private boolean detached;

    Handle(MemorySegment address, String owner) {
        this.address = address;
        this.owner = owner;
    }

    int call(Library.Call call) {
        if (!inUse.compareAndSet(false, true)) {
            throw new ConcurrentModificationException("Another call of " + owner + " is under way.");
        }
        try {
            if (detached) {
                throw new IllegalStateException("It is too late to use " + owner + ", which has detached.");
            }
            return Library.check(call);
        } finally {
            inUse.setRelease(false);
        }
    }

    /** For a function that any thread may call, even while another call is under way. It does nothing once detached. */
    synchronized void callAside(Library.Call call) {
        if (!detached) {
            Library.check(call);
        }
    }

    /** Frees the handle, once {@code before} has let go of what depends on it. */
    void detach(Runnable before) {
        call(() -> {
            before.run();
            synchronized (this) {
                detached = true;
            }
            return (int) Library.DETACH.invokeExact(address);
        });
    }
}
