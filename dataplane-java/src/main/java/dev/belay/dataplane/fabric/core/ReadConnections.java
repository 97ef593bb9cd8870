package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.core.ReadConnection.State;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The capped pool of connections that a fabric reads over: made on demand, reused, and closed when idle or late. */
public final class ReadConnections {
    /** An unused connection is closed after this long, so that an idle peer costs next to nothing. */
    public static final Duration IDLE_LIMIT = Duration.ofSeconds(15);

    private final ReadConnection[] connections;
    private final long timeoutNanos;
    private final Runnable wakeDutyCycle;
    private final Runnable wakeKeeper;
    private final ExecutorService threads = Threads.pool("belay-read");

    /** Set by any thread, so that a poll with nothing to do looks at no connection. */
    private final AtomicBoolean changed = new AtomicBoolean();

    private volatile boolean sweepDue;
    private boolean unflushed;

    ReadConnections(FabricConfig config, Runnable wakeDutyCycle, Runnable wakeKeeper) {
        this.wakeDutyCycle = wakeDutyCycle;
        this.wakeKeeper = wakeKeeper;
        timeoutNanos = config.readTimeout().toNanos();
        connections = new ReadConnection[config.readConnections()];
        Arrays.setAll(connections, index -> new ReadConnection(index, this::markChanged));
    }

    private void markChanged() {
        changed.set(true);
        wakeDutyCycle.run();
    }

    /** Duty cycle. The peer's connection on a rail, or null until there is room for one. */
    @Nullable
    ReadConnection acquire(Peer peer, int rail) {
        unflushed = true;
        ReadConnection existing = peer.connections.get(rail);
        if (existing != null) {
            return existing;
        }
        ReadConnection idlest = null;
        boolean oneIsClosing = false;
        for (ReadConnection connection : connections) {
            if (connection.state() == State.FREE) {
                connection.assign(peer, rail);
                wakeKeeper.run();
                return connection;
            }
            oneIsClosing |= connection.hasFailed();
            if (connection.isIdle() && (idlest == null || connection.lastProgress() - idlest.lastProgress() < 0)) {
                idlest = connection;
            }
        }
        if (idlest != null && !oneIsClosing) {
            idlest.fail(ReadStatus.ABORTED);
        }
        return null;
    }

    /** Duty cycle. */
    int flush() {
        int work = 0;
        if (unflushed) {
            unflushed = false;
            for (ReadConnection connection : connections) {
                work += connection.push();
            }
        }
        return work;
    }

    /** Duty cycle. */
    int poll(FabricListener listener) {
        if (!changed.get() || !changed.getAndSet(false)) {
            return 0;
        }
        if (sweepDue) {
            sweep();
        }
        int work = 0;
        for (ReadConnection connection : connections) {
            State before = connection.state();
            if (before != State.FREE) {
                work += connection.poll(listener);
                if (before == State.OPEN && connection.state() != State.OPEN) {
                    wakeKeeper.run();
                }
            }
        }
        return work;
    }

    /** On the duty cycle, because no read can be submitted there between looking at a connection and ending it. */
    private void sweep() {
        sweepDue = false;
        long now = System.nanoTime();
        for (ReadConnection connection : connections) {
            if (isOverdue(connection, now)) {
                connection.fail(ReadStatus.UNREACHABLE);
            }
        }
    }

    private boolean isOverdue(ReadConnection connection, long now) {
        long limit = connection.isIdle() ? IDLE_LIMIT.toNanos() : timeoutNanos;
        return connection.state() == State.OPEN && now - connection.lastProgress() > limit;
    }

    /** Keeper. Opens the connections that are wanted, and interrupts those that have failed. */
    void maintain(long now, Function<ReadConnection, Reader> readers) {
        for (ReadConnection connection : connections) {
            if (connection.state() == State.WANTED) {
                Reader reader = readers.apply(connection);
                connection.open(reader);
                threads.execute(() -> connection.run(reader));
            } else if (isOverdue(connection, now)) {
                sweepDue = true;
                markChanged();
            }
            connection.interruptIfFailed();
        }
    }

    /** Once the duty cycle and the keeper have stopped. */
    void close() {
        for (ReadConnection connection : connections) {
            connection.fail(ReadStatus.ABORTED);
            connection.interruptIfFailed();
            if (connection.state() == State.OPEN) {
                connection.abandon();
            }
        }
        threads.close();
    }
}
