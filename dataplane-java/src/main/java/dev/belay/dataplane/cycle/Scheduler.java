package dev.belay.dataplane.cycle;

import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** The clock and the threads around the duty cycle. The simulation supplies its own. */
public interface Scheduler {
    /** A deadline that never comes. */
    long NEVER = Long.MAX_VALUE;

    /** Nanoseconds since the data plane started, as read at the top of this duty cycle. */
    long now();

    /** From any thread: runs the task on the duty cycle, in order. */
    void post(Runnable task);

    /** Runs a short task that may take a lock, in order, off the duty cycle. */
    void work(Runnable task);

    /** Runs a task that may block for long, in any order. */
    void block(Runnable task);

    /** Runs a task that completes a caller's future, and so runs the caller's code. */
    void complete(Runnable task);

    /** Runs a call that may block, then hands its result or its failure to the duty cycle. */
    default <T> void block(Callable<T> call, Consumer<T> onResult, Consumer<IOException> onFailure) {
        block(() -> {
            try {
                T result = call.call();
                post(() -> onResult.accept(result));
            } catch (Exception | OutOfMemoryError e) {
                post(() -> onFailure.accept(e instanceof IOException io ? io : new IOException(e.toString(), e)));
            }
        });
    }

    /** Runs a call to a logger, which takes a lock and may wait for whoever reads the log. */
    default void log(Runnable line) {
        complete(line);
    }

    default void fail(CompletableFuture<?> future, String why) {
        complete(() -> future.completeExceptionally(new IOException(why)));
    }
}
