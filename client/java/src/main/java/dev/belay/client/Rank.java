package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ConcurrentModificationException;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * This process's place in a job.
 *
 * {@snippet :
 * Rank rank = Rank.attach();
 * MemorySegment grid = rank.protect("grid", Arena.global().allocate(bytes));
 * for (long step = rank.restore().orElse(0); step < steps; step++) {
 *     switch (rank.safepoint(step)) {
 *         case STOP -> System.exit(Rank.EXIT_STOPPED);
 *         case RESTART -> step = rank.restore().orElse(0) - 1;
 *         default -> advance(grid);
 *     }
 * }
 * rank.detach();
 * }
 *
 * <p>A rank has <em>finished</em> when it detaches, or when the JVM exits with 0. Any other end is a death, from which
 * the job can be resumed. So this is not {@link AutoCloseable}: an exception would close it, and pass for success.
 *
 * <p>One thread at a time may use it. A call that waits holds on to its carrier thread, and cannot be interrupted.
 * Calls throw {@link BelayException}. Run the JVM with {@code --enable-native-access=ALL-UNNAMED}.
 */
public final class Rank {
    /** The exit code of a program that was told to {@link Outcome#STOP}. */
    public static final int EXIT_STOPPED = 75;

    /** For {@link #receive}: a message from whichever rank has one. */
    public static final int ANY = -1;

    /** For {@link #attach(String, int, int, Mode)}: take this number from the environment. */
    public static final int FROM_ENVIRONMENT = -1;

    private static final int FOREVER = -1;
    private static final int COMMITTED = 1;
    private static final int DURABLE = 2;
    private static final long FIRST_BUFFER_BYTES = 4096;

    /** Where a checkpoint cuts the job. */
    public enum Mode {
        /** All ranks capture at the same step. */
        LOCKSTEP,
        /** Ranks talk only by {@link Rank#send}, so each captures at its own next safe point. */
        FREE
    }

    private final MemorySegment handle;
    private final int index;
    private final int count;
    private final AtomicBoolean inUse = new AtomicBoolean();
    private final MemorySegment intResult = Arena.ofAuto().allocate(JAVA_INT);
    private final MemorySegment longResult = Arena.ofAuto().allocate(JAVA_LONG);

    /** libbelay holds bare addresses, so this keeps the collector from freeing what is behind them. */
    private final Map<String, MemorySegment> regions = new HashMap<>();

    private MemorySegment inbox = buffer(FIRST_BUFFER_BYTES);
    private MemorySegment outbox = buffer(FIRST_BUFFER_BYTES);
    private boolean detached;

    private Rank(MemorySegment handle) {
        this.handle = handle;
        index = Library.check(() -> (int) Library.RANK.invokeExact(handle));
        count = Library.check(() -> (int) Library.RANKS.invokeExact(handle));
    }

    /** Joins the job that {@code BELAY_JOB} names, as the rank that the environment gives. */
    public static Rank attach() {
        return attach(null, FROM_ENVIRONMENT, FROM_ENVIRONMENT, Mode.LOCKSTEP);
    }

    /** Joins a job through this node's agent. A null job is read from {@code BELAY_JOB}. */
    public static Rank attach(@Nullable String job, int index, int count, Mode mode) {
        try (var arena = Arena.ofConfined()) {
            MemorySegment name = job == null ? MemorySegment.NULL : cString(arena, job);
            MemorySegment out = arena.allocate(ADDRESS);
            int flags = mode == Mode.FREE ? 1 : 0;
            Library.check(() -> (int) Library.ATTACH_WITH.invokeExact(name, index, count, flags, out));
            return new Rank(out.get(ADDRESS, 0));
        }
    }

    /** This rank's number, from 0. */
    public int index() {
        return index;
    }

    /** How many ranks the job has. */
    public int count() {
        return count;
    }

    /**
     * Makes native memory part of every checkpoint, and returns it. Call this again with the same name to move or
     * resize the region; until then, its arena must stay open.
     */
    public MemorySegment protect(String name, MemorySegment region) {
        if (!region.isNative() || region.isReadOnly()) {
            throw new IllegalArgumentException(
                    "Region '" + name + "' must be writable native memory, as an Arena gives.");
        }
        try (var arena = Arena.ofConfined()) {
            MemorySegment cName = cString(arena, name);
            call(() -> {
                int result = (int) Library.PROTECT.invokeExact(handle, cName, region, region.byteSize());
                if (result >= 0) {
                    regions.put(name, region);
                }
                return result;
            });
        }
        return region;
    }

    /**
     * Fills the protected regions from the job's checkpoint, and returns the step at which it was taken. If the job has
     * none, the result is empty and the regions are left alone.
     */
    public OptionalLong restore() {
        int result = callOnRegions(() -> (int) Library.RESTORE.invokeExact(handle, longResult));
        return result == Library.FRESH ? OptionalLong.empty() : OptionalLong.of(longResult.get(JAVA_LONG, 0));
    }

    /** Says that the protected state is whole at this step. Returns {@code OK}, {@code STOP} or {@code RESTART}. */
    public Outcome safepoint(long step) {
        return Outcome.of(callOnRegions(() -> (int) Library.SAFEPOINT.invokeExact(handle, step)));
    }

    /** A {@link #safepoint} that takes a checkpoint. Every rank calls it, equally often. */
    public Outcome checkpoint(long step) {
        return Outcome.of(callOnRegions(() -> (int) Library.CHECKPOINT.invokeExact(handle, step)));
    }

    /** Waits until this rank's last checkpoint would survive the loss of any one failure domain. */
    public void awaitCommitted() {
        call(() -> (int) Library.WAIT.invokeExact(handle, COMMITTED));
    }

    /** Waits until this rank's last checkpoint is in the store and fsynced. */
    public void awaitDurable() {
        call(() -> (int) Library.WAIT.invokeExact(handle, DURABLE));
    }

    /**
     * Sends a message to a rank: once, and in order. Returns {@code OK}, {@code RESTART}, or in a free job
     * {@code INTERRUPTED}.
     */
    public Outcome send(int to, MemorySegment data) {
        return Outcome.of(call(() -> (int) Library.SEND.invokeExact(handle, to, offHeap(data), data.byteSize())));
    }

    public Outcome send(int to, byte[] data) {
        return send(to, MemorySegment.ofArray(data));
    }

    /**
     * Waits for the next message from a rank, or from {@link #ANY}. Returns a {@link Message}, {@code RESTART}, or in a
     * free job {@code INTERRUPTED}.
     */
    public Received receive(int from) {
        return receive(from, FOREVER);
    }

    /** As {@link #receive(int)}, but returns {@code TIMEOUT} after the given time, which is cut to 24 days. */
    public Received receive(int from, Duration timeout) {
        return receive(from, Math.clamp(TimeUnit.MILLISECONDS.convert(timeout), 0, Integer.MAX_VALUE));
    }

    /** Leaves the job as a finished rank. */
    public void detach() {
        call(() -> {
            detached = true;
            regions.clear();
            return (int) Library.DETACH.invokeExact(handle);
        });
    }

    private Received receive(int from, int timeoutMillis) {
        Outcome outcome = Outcome.of(call(() -> {
            intResult.set(JAVA_INT, 0, from);
            while (true) {
                int result = (int)
                        Library.RECV.invokeExact(handle, intResult, inbox, inbox.byteSize(), longResult, timeoutMillis);
                if (result != Library.TOO_SMALL) {
                    return result;
                }
                inbox = grown(inbox, longResult.get(JAVA_LONG, 0));
            }
        }));
        return outcome != Outcome.OK
                ? outcome
                : new Message(
                        intResult.get(JAVA_INT, 0),
                        inbox.asSlice(0, longResult.get(JAVA_LONG, 0)).asReadOnly());
    }

    /** A send may block, and the collector must not be held up meanwhile, so heap data is copied. */
    private MemorySegment offHeap(MemorySegment data) {
        if (data.isNative()) {
            return data;
        }
        if (outbox.byteSize() < data.byteSize()) {
            outbox = grown(outbox, data.byteSize());
        }
        return outbox.copyFrom(data);
    }

    private int callOnRegions(Library.Call call) {
        return call(() -> {
            for (var region : regions.entrySet()) {
                if (!region.getValue().scope().isAlive()) {
                    throw new IllegalStateException(
                            "Region '" + region.getKey() + "' is protected, but its arena was closed.");
                }
            }
            return call.invoke();
        });
    }

    private int call(Library.Call call) {
        if (!inUse.compareAndSet(false, true)) {
            throw new ConcurrentModificationException("Another thread is in a call of rank " + index + ".");
        }
        try {
            if (detached) {
                throw new IllegalStateException("Rank " + index + " has detached.");
            }
            return Library.check(call);
        } finally {
            inUse.setRelease(false);
        }
    }

    private static MemorySegment grown(MemorySegment buffer, long needed) {
        return buffer(Math.max(needed, buffer.byteSize() * 3 / 2));
    }

    private static MemorySegment buffer(long bytes) {
        return Arena.ofAuto().allocate(bytes, Long.BYTES);
    }

    private static MemorySegment cString(Arena arena, String name) {
        if (name.indexOf('\0') >= 0) {
            throw new IllegalArgumentException("A name cannot contain the NUL character.");
        }
        return arena.allocateFrom(name);
    }
}
