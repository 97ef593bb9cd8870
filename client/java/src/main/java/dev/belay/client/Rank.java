package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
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
 * <p>One thread at a time may use it, but any number may each {@link #write} or {@link #create} streams of their own. A
 * call that waits holds on to its carrier thread, and cannot be interrupted. Calls throw {@link BelayException}. Run
 * the JVM with {@code --enable-native-access=ALL-UNNAMED}.
 */
public final class Rank {
    /** The exit code of a program that was told to {@link Outcome#STOP}. */
    public static final int EXIT_STOPPED = 75;

    /** For {@link #receive}: a message from whichever rank has one. */
    public static final int ANY = -1;

    /** For {@link #attach(String, int, int, Mode)}: take this number from the environment. */
    public static final int FROM_ENVIRONMENT = -1;

    private static final int FOREVER = -1;
    private static final int FREE = 1;
    private static final int SPARE = 2;
    private static final int STOP = 2;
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

    private final Handle handle;
    private final int index;
    private final int count;
    private final Regions regions;
    private final Outputs outputs;
    private final MemorySegment intResult = Library.word();
    private final MemorySegment longResult = Library.word();
    private MemorySegment inbox = Library.buffer(FIRST_BUFFER_BYTES);
    private MemorySegment outbox = Library.buffer(FIRST_BUFFER_BYTES);

    private Rank(MemorySegment address) {
        index = Library.check(() -> (int) Library.RANK.invokeExact(address));
        count = Library.check(() -> (int) Library.RANKS.invokeExact(address));
        handle = new Handle(address, "rank " + index);
        regions = new Regions(address);
        outputs = new Outputs(address);
    }

    /** Joins the job that {@code BELAY_JOB} names, as the rank that the environment gives. */
    public static Rank attach() {
        return attach(null, FROM_ENVIRONMENT, FROM_ENVIRONMENT, Mode.LOCKSTEP);
    }

    /** Joins a job through this node's agent. A null job is read from {@code BELAY_JOB}. */
    public static Rank attach(@Nullable String job, int index, int count, Mode mode) {
        return attach(job, index, count, mode == Mode.FREE ? FREE : 0);
    }

    /** Waits to be given the rank of a process that migrates. It must then restore, or read the checkpoint. */
    public static Rank attachAsSpare(@Nullable String job) {
        return attach(job, FROM_ENVIRONMENT, FROM_ENVIRONMENT, SPARE);
    }

    private static Rank attach(@Nullable String job, int index, int count, int flags) {
        try (var arena = Arena.ofConfined()) {
            MemorySegment name = job == null ? MemorySegment.NULL : Library.text(arena, job);
            MemorySegment out = arena.allocate(ADDRESS);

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
        handle.call(() -> regions.protect(name, region));
        return region;
    }

    /**
     * Protects a buffer that is swapped or reallocated. The supplier is asked now, and at each capture and restore, on
     * the thread that makes that call. A safe point that captures nothing does not ask it. It must not use this rank.
     */
    public void protect(String name, Supplier<MemorySegment> region) {
        handle.call(() -> regions.protect(name, region));
    }

    /** Leaves a region out of later checkpoints. Its arena may then be closed. */
    public void unprotect(String name) {
        handle.call(() -> regions.unprotect(name));
    }

    /**
     * Fills the protected regions from the job's checkpoint, and returns the step at which it was taken. If the job has
     * none, the result is empty and the regions are left alone.
     */
    public OptionalLong restore() {
        int result = atSafePoint(() -> {
            regions.prepare();
            outputs.abandonClosed();
            return (int) Library.RESTORE.invokeExact(handle.address, longResult);
        });
        return result == Library.FRESH ? OptionalLong.empty() : OptionalLong.of(longResult.get(JAVA_LONG, 0));
    }

    /**
     * Says that the protected state is whole at this step. Returns {@code OK}, {@code STOP} or {@code RESTART}. A rank
     * that keeps state in streams calls {@link #due} instead: a capture here would lack them, and so fails.
     */
    public Outcome safepoint(long step) {
        return Outcome.of(atSafePoint(() -> {
            regions.checkAlive();
            if (regions.hasReferences()) {
                int result = (int) Library.DUE.invokeExact(handle.address, step);
                if (result != Library.IS_DUE) {
                    return result;
                }
                regions.prepare();
            }
            return (int) Library.SAFEPOINT.invokeExact(handle.address, step);
        }));
    }

    /**
     * A {@link #safepoint} that takes a checkpoint, of the regions and of the streams that were finished since the last
     * one. Every rank calls it, equally often. Whether it succeeded is for {@link #awaitCommitted} to say.
     */
    public Outcome checkpoint(long step) {
        return Outcome.of(atSafePoint(() -> {
            regions.prepare();
            outputs.abandonClosed();
            return (int) Library.CHECKPOINT.invokeExact(handle.address, step);
        }));
    }

    /**
     * A {@link #safepoint} for a rank whose state must first be written as streams. Where that would capture, this
     * returns {@code DUE}. The rank's next {@link #checkpoint}, at the same step, then answers the request; it is not
     * one of those that every rank must call. So a rank that means to checkpoint at this step in any case does not ask.
     *
     * {@snippet :
     * Outcome outcome = rank.due(step);
     * if (outcome == Outcome.DUE) {
     *     rank.write("model", model::writeTo);
     *     outcome = rank.checkpoint(step);
     * }
     * }
     */
    public Outcome due(long step) {
        return Outcome.of(atSafePoint(() -> (int) Library.DUE.invokeExact(handle.address, step)));
    }

    /**
     * Writes an object of any length, as part of the next {@link #checkpoint} and of that one alone. If {@code content}
     * throws, that checkpoint fails. Any number of threads may call this at once.
     *
     * @param name 1 to 4096 bytes of UTF-8. A rank's checkpoint has at most 1,000,000 objects.
     */
    public void write(String name, Output.Content content) throws IOException {
        try (Output out = create(name)) {
            content.writeTo(out);
            out.finish();
        }
    }

    /** As {@link #write}, but the caller must {@linkplain Output#finish finish} the stream. */
    public Output create(String name) {
        return create(name, Kind.STREAM, 0, Instant.EPOCH);
    }

    /** Begins a file, folder or link, which {@code belay get} makes again as such. */
    public Output create(String name, Kind kind, int mode, Instant modified) {
        return outputs.create(new Entry(name, kind, 0, mode, modified));
    }

    /** Drops the streams that were written since the last checkpoint. None may be open. */
    public void discard() {
        handle.call(() -> {
            outputs.abandonClosed();
            return (int) Library.DISCARD.invokeExact(handle.address);
        });
    }

    /** Makes this rank's next {@link #checkpoint} fail for all ranks, with this cause. */
    public void veto(String why) {
        try (var arena = Arena.ofConfined()) {
            handle.call(() -> (int) Library.VETO.invokeExact(handle.address, Library.text(arena, why)));
        }
    }

    /** Has memory made ready for this many bytes of streams, so that their first checkpoint is as quick as later ones. */
    public void expect(long bytes) {
        handle.call(() -> (int) Library.EXPECT.invokeExact(handle.address, bytes));
    }

    /**
     * The checkpoint that the job resumes from, and later its newest; empty if it has none. It can be read with or
     * without a {@link #restore}, also if another number of ranks saved it. Once a safe point has passed and the job
     * has a newer one, reading it throws {@link IllegalStateException}.
     */
    public Optional<Checkpoint> saved() {
        return Checkpoint.of(handle, false);
    }

    /** Waits until this rank's last checkpoint would survive the loss of any one failure domain. */
    public void awaitCommitted() {
        handle.call(() -> (int) Library.WAIT.invokeExact(handle.address, COMMITTED));
    }

    /** Asks for a checkpoint of the whole job, as an operator would, and returns at once. Any thread may call it. */
    public void requestCheckpoint() {
        handle.callAside(() -> (int) Library.REQUEST.invokeExact(handle.address, 0));
    }

    /** The same, and once the checkpoint is durable every rank's safe point returns {@code STOP}. */
    public void requestStop() {
        handle.callAside(() -> (int) Library.REQUEST.invokeExact(handle.address, STOP));
    }

    /** Waits until this rank's last checkpoint is in the store and fsynced. */
    public void awaitDurable() {
        handle.call(() -> (int) Library.WAIT.invokeExact(handle.address, DURABLE));
    }

    /**
     * Sends a message to a rank: once, and in order. Returns {@code OK}, {@code RESTART}, or in a free job
     * {@code INTERRUPTED}.
     */
    public Outcome send(int to, MemorySegment data) {
        return Outcome.of(
                handle.call(() -> (int) Library.SEND.invokeExact(handle.address, to, offHeap(data), data.byteSize())));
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
        handle.detach(outputs::shut);
        regions.clear();
    }

    private Received receive(int from, int timeoutMillis) {
        Outcome outcome = Outcome.of(handle.call(() -> {
            intResult.set(JAVA_INT, 0, from);
            while (true) {
                int result = (int) Library.RECV.invokeExact(
                        handle.address, intResult, inbox, inbox.byteSize(), longResult, timeoutMillis);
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

    private int atSafePoint(Library.Call call) {
        handle.safePoints++;
        return handle.call(call);
    }

    private static MemorySegment grown(MemorySegment buffer, long needed) {
        return Library.buffer(Math.max(needed, buffer.byteSize() * 3 / 2));
    }
}
