package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.fabric.FabricListener;
import dev.belay.dataplane.fabric.ReadStatus;
import dev.belay.dataplane.fabric.Region;
import java.io.IOException;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A place for one connection to one peer on one rail, with its ring of reads. The place is reused, so the duty cycle
 * allocates nothing. It goes round these states, and one thread ends each:
 *
 * <pre>
 * FREE       the duty cycle assigns it to a peer
 * WANTED     the keeper gives it a reader and a thread
 * OPEN       the duty cycle sees a failure, and stops pushing
 * ABANDONED  its own thread closes the reader
 * CLOSED     the duty cycle reports what is left, and frees it
 * </pre>
 *
 * Failed reads are reported in CLOSED, when the reader can no longer write. Reads are numbered, and {@code reported <=
 * completed <= submitted <= reported + DEPTH}.
 */
// Each volatile counter has one writer at a time.
@SuppressWarnings("NonAtomicVolatileUpdate")
public final class ReadConnection {
    /** Reads in flight on one connection. */
    public static final int DEPTH = 16;

    private static final Logger log = LoggerFactory.getLogger(ReadConnection.class);

    enum State {
        FREE,
        WANTED,
        OPEN,
        ABANDONED,
        CLOSED
    }

    /** One entry of the ring. It does not change between its submission and its report. */
    public static final class Read {
        public long sourceAddress;
        public int sourceKey;
        public long destinationOffset;
        public int length;
        long token;

        @Nullable
        Region destination;

        public Region destination() {
            return Objects.requireNonNull(destination);
        }
    }

    private final int index;
    private final Runnable changed;
    private final Read[] ring = new Read[DEPTH];
    private final AtomicReference<@Nullable ReadStatus> failure = new AtomicReference<>();

    private volatile State state = State.FREE;
    private volatile long submitted;
    private volatile long completed;
    private long reported;
    private volatile long lastProgress;
    private volatile @Nullable Reader reader;
    private volatile @Nullable Thread thread;
    private @Nullable Peer peer;
    private int rail;
    private int generation;
    private long firstRead;
    private boolean retired;

    ReadConnection(int index, Runnable changed) {
        this.index = index;
        this.changed = changed;
        Arrays.setAll(ring, _ -> new Read());
    }

    public int index() {
        return index;
    }

    /** Differs for each use of this place. */
    public int generation() {
        return generation;
    }

    public Peer peer() {
        return Objects.requireNonNull(peer);
    }

    public int rail() {
        return rail;
    }

    public long submitted() {
        return submitted;
    }

    public long completed() {
        return completed;
    }

    public Read read(long number) {
        return ring[(int) (number % DEPTH)];
    }

    /** The oldest read in flight has succeeded. */
    public void complete() {
        lastProgress = System.nanoTime();
        completed++;
        changed.run();
    }

    /** Ends the connection. The first status given becomes that of the oldest read in flight. */
    public void fail(ReadStatus status) {
        if (failure.compareAndSet(null, status)) {
            changed.run();
        }
    }

    public boolean hasFailed() {
        return failure.get() != null;
    }

    /** Wakes the connection's own thread. */
    public void unpark() {
        LockSupport.unpark(thread);
    }

    /** Asks the duty cycle for a {@link Reader#push}. */
    public void requestPush() {
        changed.run();
    }

    State state() {
        return state;
    }

    boolean isIdle() {
        return submitted == completed;
    }

    /** The reads that it has taken for this peer. */
    long uses() {
        return submitted - firstRead;
    }

    /** It takes no more reads, and ends once those in flight have. */
    void retire() {
        retired = true;
        changed.run();
    }

    boolean isLeaving() {
        return retired || hasFailed();
    }

    /** When a read last completed, or was submitted with none in flight. */
    long lastProgress() {
        return lastProgress;
    }

    void assign(Peer peer, int rail) {
        this.peer = peer;
        this.rail = rail;
        generation++;
        firstRead = submitted;
        retired = false;
        lastProgress = System.nanoTime();
        failure.set(null);
        peer.connections.set(rail, this);
        state = State.WANTED;
    }

    /** The entry to fill in before {@link #submit}, or null if the connection takes no read now. */
    @Nullable
    Read vacancy() {
        return submitted - reported == DEPTH || isLeaving() ? null : read(submitted);
    }

    void submit() {
        if (isIdle()) {
            lastProgress = System.nanoTime();
        }
        submitted++;
    }

    int push() {
        Reader current = state == State.OPEN && !hasFailed() ? reader : null;
        return current == null ? 0 : current.push();
    }

    int poll(FabricListener listener) {
        // Read first: once it is CLOSED, the count of completed reads is final.
        State seen = state;
        int work = 0;
        for (long end = completed; reported < end; work++) {
            report(listener, ReadStatus.OK);
        }
        if (retired && isIdle()) {
            fail(ReadStatus.ABORTED);
        }
        if (seen == State.OPEN && hasFailed()) {
            abandon();
        } else if (seen == State.CLOSED) {
            // Detached first, so that the listener can retry at once on a new connection.
            peer().connections.set(rail, null);
            ReadStatus status = Objects.requireNonNull(failure.get());
            for (completed = submitted; reported < submitted; status = ReadStatus.ABORTED) {
                report(listener, status);
            }
            peer = null;
            reader = null;
            state = State.FREE;
            work++;
        }
        return work + push();
    }

    private void report(FabricListener listener, ReadStatus status) {
        Read read = read(reported++);
        read.destination = null;
        listener.onRead(read.token, status);
    }

    /** The duty cycle promises not to push again. */
    void abandon() {
        state = State.ABANDONED;
        unpark();
    }

    void open(Reader reader) {
        this.reader = reader;
        state = State.OPEN;
        changed.run();
    }

    void interruptIfFailed() {
        Reader current = reader;
        if (current != null && hasFailed()) {
            current.interrupt();
        }
    }

    /** The life of the connection's own thread. */
    void run(Reader reader) {
        thread = Thread.currentThread();
        try {
            reader.run();
        } catch (IOException e) {
            log.debug("Reading from {} on rail {} failed: {}", peer, rail, e.toString());
            fail(ReadStatus.UNREACHABLE);
        } catch (RuntimeException e) {
            log.error("Reading from {} on rail {} failed", peer, rail, e);
            fail(ReadStatus.UNREACHABLE);
        }
        while (state != State.ABANDONED) {
            LockSupport.park(this);
        }
        reader.close();
        thread = null;
        state = State.CLOSED;
        changed.run();
    }
}
