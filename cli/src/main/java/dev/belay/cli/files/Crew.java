package dev.belay.cli.files;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Threads for small files, whose time goes in waiting for the file system, one file after another. At most 1088 tasks
 * are under way, which at {@link #SMALL_BYTES} each is 68 MiB.
 */
final class Crew implements AutoCloseable {
    static final int SMALL_BYTES = 64 << 10;

    private static final int THREADS = 8;
    private static final int BATCH_TASKS = 64;
    private static final int MOST_BATCHES = 2 * THREADS;

    interface Task {
        /** Runs on any thread. What it returns runs on the caller's, in the order in which the tasks were added. */
        Runnable run();
    }

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            THREADS, THREADS, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), new ThreadPoolExecutor.DiscardPolicy());
    private final Queue<CompletableFuture<List<Runnable>>> batches = new ArrayDeque<>();
    private final List<Task> batch = new ArrayList<>();

    /** Throws what an earlier task threw. */
    void add(Task task) {
        batch.add(task);
        if (batch.size() == BATCH_TASKS) {
            dispatch(MOST_BATCHES);
        }
    }

    void finish() {
        dispatch(0);
    }

    /** Drops the tasks that have not begun, and waits for the others. Any thread may call it. */
    @Override
    public void close() {
        threads.getQueue().clear();
        threads.close();
    }

    private void dispatch(int mayRemain) {
        List<Task> tasks = List.copyOf(batch);
        batch.clear();
        batches.add(CompletableFuture.supplyAsync(
                () -> tasks.stream().map(Task::run).toList(), threads));
        try {
            while (batches.size() > mayRemain) {
                batches.remove().join().forEach(Runnable::run);
            }
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }
}
