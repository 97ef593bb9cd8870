package dev.belay.dataplane.fabric.core;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** The threads that do a fabric's blocking work. */
public final class Threads {
    private static final long STACK_BYTES = 256 << 10;

    private Threads() {}

    /** A thread for each task, kept a while for reuse. Callers bound their tasks. Closing it waits for them all. */
    public static ExecutorService pool(String name) {
        return Executors.newCachedThreadPool(Thread.ofPlatform()
                .name(name + "-", 0)
                .daemon()
                .stackSize(STACK_BYTES)
                .factory());
    }

    /** Waits for a thread even if interrupted, because what it uses is about to be freed. */
    static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
