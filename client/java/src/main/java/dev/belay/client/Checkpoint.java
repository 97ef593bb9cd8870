package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A saved checkpoint, from which the objects of any rank can be read. Every byte is checked before it is given out.
 *
 * {@snippet :
 * try (Checkpoint saved = Checkpoint.open("train"); InputStream model = saved.input(0, "model")) {
 *     Files.copy(model, Path.of("model.bin"));
 * }
 * }
 *
 * <p>One thread at a time may use it, and its inputs. Reading in the order of {@link #list} is fastest.
 */
public final class Checkpoint implements AutoCloseable {
    private static final long NEWEST = 0;
    private static final long STAGING_BYTES = 64 << 10;

    // The fields of a belay_saved_t.
    private static final long EPOCH = 0;
    private static final long STEP = 8;
    private static final long RANKS = 16;
    private static final long SAVED_SIZE = 24;

    private final Handle handle;
    private final boolean ownsHandle;
    private final long epoch;
    private final long step;
    private final int ranks;
    private MemorySegment staging = MemorySegment.NULL;
    private long confirmedAt;
    private boolean closed;

    private Checkpoint(Handle handle, boolean ownsHandle, MemorySegment saved) {
        this.handle = handle;
        this.ownsHandle = ownsHandle;
        epoch = saved.get(JAVA_LONG, EPOCH);
        step = saved.get(JAVA_LONG, STEP);
        ranks = saved.get(JAVA_INT, RANKS);
        confirmedAt = handle.safePoints;
    }

    /** Opens a job's newest checkpoint through this node's agent, without joining the job, which may be running. */
    public static Checkpoint open(String job) {
        return connect(job, NEWEST);
    }

    /** Opens one epoch. Retention leaves it alone until it is closed. */
    public static Checkpoint open(String job, long epoch) {
        if (epoch < 1) {
            throw new IllegalArgumentException("Epochs are numbered from 1, so there is no epoch " + epoch + ".");
        }
        return connect(job, epoch);
    }

    private static Checkpoint connect(String job, long epoch) {
        try (var arena = Arena.ofConfined()) {
            MemorySegment out = arena.allocate(ADDRESS);
            Library.check(() -> (int) Library.OPEN.invokeExact(Library.text(arena, job), epoch, out));
            var handle = new Handle(out.get(ADDRESS, 0), "the checkpoint of job " + job);
            try {
                return of(handle, true).orElseThrow();
            } catch (RuntimeException e) {
                handle.detach(() -> {});
                throw e;
            }
        }
    }

    static Optional<Checkpoint> of(Handle handle, boolean ownsHandle) {
        try (var arena = Arena.ofConfined()) {
            MemorySegment saved = arena.allocate(SAVED_SIZE, Long.BYTES);
            int result = handle.call(() -> (int) Library.SAVED.invokeExact(handle.address, saved));
            return result == Library.FRESH ? Optional.empty() : Optional.of(new Checkpoint(handle, ownsHandle, saved));
        }
    }

    public long epoch() {
        return epoch;
    }

    /** The step at which it was taken; in a free job, the lowest of any rank. */
    public long step() {
        return step;
    }

    /** How many ranks saved it. */
    public int ranks() {
        return ranks;
    }

    /** The objects that a rank saved. */
    public List<Entry> list(int rank) {
        var entries = new ArrayList<Entry>();
        try (var arena = Arena.ofConfined()) {
            MemorySegment first = arena.allocate(ADDRESS);
            MemorySegment count = arena.allocate(JAVA_LONG);
            call(() -> {
                int result = (int) Library.LIST.invokeExact(handle.address, rank, first, count);
                if (result == 0) {
                    MemorySegment objects = first.get(ADDRESS, 0).reinterpret(count.get(JAVA_LONG, 0) * Entry.SIZE);
                    for (long offset = 0; offset < objects.byteSize(); offset += Entry.SIZE) {
                        entries.add(Entry.at(objects, offset));
                    }
                }
                return result;
            });
        }
        return Collections.unmodifiableList(entries);
    }

    /** The size of an object, so that memory can be found for it before a restore. */
    public long size(int rank, String name) {
        try (var arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(JAVA_LONG);
            call(() -> (int) Library.SIZE.invokeExact(handle.address, rank, Library.text(arena, name), bytes));
            return bytes.get(JAVA_LONG, 0);
        }
    }

    /** Fills the whole of {@code into}, which may be on the heap, with an object's bytes from this offset on. */
    public void read(int rank, String name, long offset, MemorySegment into) {
        if (offset < 0 || into.isReadOnly()) {
            throw new IllegalArgumentException("Reading '" + name + "' needs writable memory and an offset from 0 up.");
        }
        try (var arena = Arena.ofConfined()) {
            MemorySegment cName = Library.text(arena, name);
            call(() -> into.isNative() ? read(rank, cName, offset, into) : readToHeap(rank, cName, offset, into));
        }
    }

    /** An object as an {@link java.io.InputStream} and a channel. */
    public Input input(int rank, String name) {
        return new Input(this, rank, name, size(rank, name));
    }

    /** Lets go of the checkpoint. For one from {@link Rank#saved}, the rank stays attached. */
    @Override
    public void close() {
        if (ownsHandle && !closed) {
            handle.detach(() -> {});
        }
        closed = true;
    }

    private int read(int rank, MemorySegment name, long offset, MemorySegment into) throws Throwable {
        return (int) Library.READ.invokeExact(handle.address, rank, name, offset, into, into.byteSize());
    }

    /** A read may block, and the collector must not be held up meanwhile, so the bytes are copied once more. */
    private int readToHeap(int rank, MemorySegment name, long offset, MemorySegment into) throws Throwable {
        if (staging.byteSize() == 0) {
            staging = Library.buffer(STAGING_BYTES);
        }
        long done = 0;
        do {
            MemorySegment piece = staging.asSlice(0, Math.min(STAGING_BYTES, into.byteSize() - done));
            int result = read(rank, name, offset + done, piece);
            if (result != 0) {
                return result;
            }
            MemorySegment.copy(piece, 0, into, done, piece.byteSize());
            done += piece.byteSize();
        } while (done < into.byteSize());
        return 0;
    }

    private void call(Library.Call call) {
        if (closed) {
            throw new IllegalStateException("Epoch " + epoch + " has been closed.");
        }
        // After a safe point, a rank's handle may read a newer epoch, whose bytes must not pass for this one's.
        boolean same = confirmedAt == handle.safePoints
                || of(handle, false).filter(now -> now.epoch == epoch).isPresent();
        if (!same || handle.call(call) == Library.FRESH) {
            throw new IllegalStateException("Epoch " + epoch + " is no longer the one that this rank reads. "
                    + "Call saved() again, or keep an epoch with Checkpoint.open.");
        }
        confirmedAt = handle.safePoints;
    }
}
