package dev.belay.dataplane;

import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Fabric;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The real clock, the queue of commands to the duty cycle, and the threads that keep slow work away from it. */
final class Threads implements Scheduler {
    private static final int COMMANDS_PER_CYCLE = 256;
    private static final int BLOCKING_THREADS = 4;
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);

    private final Fabric fabric;
    private final long origin = System.nanoTime();
    private final Queue<Runnable> commands = new ConcurrentLinkedQueue<>();
    private final ExecutorService worker = pool("belay-dataplane-worker", 1);
    private final ExecutorService blocking = pool("belay-dataplane-blocking", BLOCKING_THREADS);
    private final ExecutorService completions = pool("belay-dataplane-completions", 1);
    private volatile boolean stopped;
    private long now;

    Threads(Fabric fabric) {
        this.fabric = fabric;
    }

    @Override
    public long now() {
        return now;
    }

    /** Reads the clock for a new duty cycle. */
    long tick() {
        now = System.nanoTime() - origin;
        return now;
    }

    int runCommands() {
        for (int ran = 0; ran < COMMANDS_PER_CYCLE; ran++) {
            Runnable command = commands.poll();
            if (command == null) {
                return ran;
            }
            command.run();
        }
        return COMMANDS_PER_CYCLE;
    }

    @Override
    public void post(Runnable task) {
        commands.add(task);
        if (stopped) {
            runLateCommands();
        } else {
            fabric.wakeUp();
        }
    }

    @Override
    public void work(Runnable task) {
        worker.execute(task);
    }

    @Override
    public void block(Runnable task) {
        blocking.execute(task);
    }

    @Override
    public void complete(Runnable task) {
        completions.execute(task);
    }

    /** Once the duty cycle has ended, callers run their own commands, which find nothing left and fail. */
    void stopCommands() {
        stopped = true;
        runLateCommands();
    }

    /** Lets the calls that use the fabric or lent memory finish. Later ones run on their caller's thread. */
    void stopHelpers(Duration patience) throws InterruptedException {
        for (ExecutorService pool : List.of(blocking, worker)) {
            pool.shutdown();
            if (!pool.awaitTermination(patience.toNanos(), TimeUnit.NANOSECONDS)) {
                LOG.warn("A helper of the data plane is still blocked after {}", patience);
            }
        }
        completions.shutdown();
    }

    /** The caller holds this lock to touch the engine after the duty cycle has ended. */
    private synchronized void runLateCommands() {
        for (Runnable command = commands.poll(); command != null; command = commands.poll()) {
            command.run();
        }
    }

    /** Its threads are started and its queue takes no lock, so handing it a task never blocks the duty cycle. */
    private static ExecutorService pool(String name, int size) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                size,
                size,
                0,
                TimeUnit.SECONDS,
                new LinkedTransferQueue<>(),
                Thread.ofPlatform().name(name + "-", 0).daemon().factory(),
                (task, closed) -> task.run());
        pool.prestartAllCoreThreads();
        return pool;
    }
}
