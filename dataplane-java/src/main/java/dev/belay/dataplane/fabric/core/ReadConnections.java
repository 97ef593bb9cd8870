package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.core.ReadConnection.State;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The capped pool of connections that a fabric reads over: made on demand, reused, and closed when idle or late. */
public final class ReadConnections {
    /** An unused connection is closed after this long, so that an idle peer costs next to nothing. */
    public static final Duration IDLE_LIMIT = Duration.ofSeconds(15);

    /** The reads that a busy connection may take before it gives way to a peer that waits. */
    private static final int TURN = 4 * ReadConnection.DEPTH;

    private final ReadConnection[] connections;
    /** Peers that want a connection, first come first served. Each is here once at most. */
    private final Queue<Peer> waiting = new ArrayDeque<>();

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
        if (peer.awaitedRail < 0) {
            peer.awaitedRail = rail;
            waiting.add(peer);
            admitWaiting();
        }
        return peer.connections.get(rail);
    }

    private void admitWaiting() {
        for (int i = 0; i < connections.length && !waiting.isEmpty(); ) {
            if (connections[i].state() != State.FREE) {
                i++;
                continue;
            }
            Peer peer = waiting.remove();
            if (!peer.isDropped()) {
                connections[i].assign(peer, peer.awaitedRail);
                wakeKeeper.run();
            }
            peer.awaitedRail = -1;
        }
    }

    /** Retires a connection for a peer that waits: the idlest, or else one that has had its turn. */
    private void makeRoom() {
        ReadConnection idlest = null;
        ReadConnection busiest = null;
        int leaving = 0;
        for (ReadConnection connection : connections) {
            if (connection.isLeaving()) {
                leaving++;
            } else if (connection.isIdle()) {
                idlest = idlest == null || connection.lastProgress() - idlest.lastProgress() < 0 ? connection : idlest;
            } else if (connection.uses() >= (busiest == null ? TURN : busiest.uses())) {
                busiest = connection;
            }
        }
        ReadConnection chosen = idlest != null ? idlest : busiest;
        if (chosen != null && leaving < waiting.size()) {
            chosen.retire();
        }
    }

    /** Duty cycle. */
    int flush() {
        int work = 0;
        if (unflushed) {
            unflushed = false;
            for (ReadConnection connection : connections) {
                work += connection.push();
            }
            // Only now, when those just admitted have had the chance to submit.
            if (!waiting.isEmpty()) {
                makeRoom();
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
        admitWaiting();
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
