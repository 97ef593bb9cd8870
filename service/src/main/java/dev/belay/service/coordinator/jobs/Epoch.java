package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Task;
import dev.belay.service.store.Shelved;
import java.time.Instant;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One attempt at a checkpoint, from its trigger until it leaves the history. */
final class Epoch {
    enum Trigger {
        REQUEST,
        INTERVAL,
        RANK,
        MIGRATION
    }

    enum Mark {
        /** Retention leaves it. */
        PINNED,
        /** An audit has found that no tier has some part of it. */
        DAMAGED,
        /** The job's own ranks have found it unfit, so it is in no lineage. */
        ABANDONED,
        /** It goes as soon as it is not in use. */
        DELETED
    }

    /** What is fixed when it begins. */
    record Identity(long number, CutId cut, int incarnation, int ranks, Trigger trigger, Instant startedAt) {}

    /** What the catalog keeps of it. */
    record Row(
            Identity identity,
            EpochState state,
            @Nullable EpochState stopAt,
            @Nullable Long step,
            long bytes,
            @Nullable String cause,
            @Nullable String stopCalledOff,
            Set<String> keys,
            Map<String, Long> millis,
            @Nullable Checkpoint checkpoint,
            @Nullable Shelved shelved,
            Set<Mark> marks) {}

    final Identity identity;
    final long number;
    final CutId cut;

    /** The idempotency keys of the requests that it serves. */
    final Set<String> keys = new TreeSet<>();

    /** How long each phase took. */
    final Map<String, Long> millis = new LinkedHashMap<>();

    EpochState state;

    /** The state at which the job is to stop, or null. */
    @Nullable
    EpochState stopAt;

    /** Ranks may be waiting to hear whether to stop. */
    boolean stopPending;

    @Nullable
    Long step;

    long bytes;

    /** Why it is gone, or is not getting further. */
    @Nullable
    String cause;

    @Nullable
    String stopCalledOff;

    /** Differs from what the catalog has in a way that must not be lost. */
    boolean unsaved = true;

    /** When the current phase began, by {@link System#nanoTime}. The flush shares its start with replication. */
    long phaseSince = System.nanoTime();

    /** While it is open: how many ranks have copied their state, and then what each is owed. */
    int captured;

    @Nullable
    Map<Integer, Map<Integer, Long>> owed;

    /** From its capture until it is gone. */
    final Copies copies = new Copies();

    /** Set while it is durable. */
    @Nullable
    Shelved shelved;

    private final Set<Mark> marks = EnumSet.noneOf(Mark.class);
    private @Nullable Checkpoint checkpoint;

    Epoch(Identity identity, EpochState state) {
        this.identity = identity;
        this.number = identity.number;
        this.cut = identity.cut;
        this.state = state;
    }

    Epoch(Row row) {
        this(row.identity, row.state);
        stopAt = row.stopAt;
        step = row.step;
        bytes = row.bytes;
        cause = row.cause;
        stopCalledOff = row.stopCalledOff;
        keys.addAll(row.keys);
        millis.putAll(row.millis);
        checkpoint = row.checkpoint;
        shelved = row.shelved;
        marks.addAll(row.marks);
        captured = checkpoint == null ? 0 : identity.ranks;
        unsaved = false;
    }

    Row row() {
        return new Row(
                identity, state, stopAt, step, bytes, cause, stopCalledOff, keys, millis, checkpoint, shelved, marks);
    }

    /** Whether every rank has captured it, and it is still kept. */
    boolean isCheckpoint() {
        return checkpoint != null;
    }

    /** Whether it is a checkpoint that anything new may rest on. */
    boolean isUsable() {
        return isCheckpoint() && !has(Mark.DAMAGED) && !has(Mark.DELETED) && !has(Mark.ABANDONED);
    }

    boolean has(Mark mark) {
        return marks.contains(mark);
    }

    /** Returns whether that is a change. */
    boolean mark(Mark mark, boolean on) {
        boolean changed = on ? marks.add(mark) : marks.remove(mark);
        unsaved |= changed;
        return changed;
    }

    /** The key of a rank's map, if it is durable and has that rank. */
    Optional<String> map(int rank) {
        return Optional.ofNullable(shelved)
                .map(Shelved::maps)
                .filter(maps -> rank < maps.size())
                .map(maps -> maps.get(rank));
    }

    /** Its files in the store, if it is durable. */
    Stream<String> files() {
        return shelved == null ? Stream.empty() : shelved.files();
    }

    Checkpoint checkpoint() {
        return Objects.requireNonNull(checkpoint);
    }

    long sequence() {
        return checkpoint().label().sequence();
    }

    void complete(Checkpoint captured) {
        this.checkpoint = captured;
        this.captured = identity.ranks;
        this.step = captured.label().step();
        this.bytes = captured.bytes();
        this.owed = null;
    }

    /** Lets go of all that only a checkpoint needs. */
    void discard() {
        checkpoint = null;
        shelved = null;
        marks.clear();
        owed = null;
        copies.assignments.clear();
    }

    /** The first state that it cannot reach while the store fails, or null if the store does not. */
    @Nullable
    EpochState blocked() {
        if (!isCheckpoint() || state == EpochState.DURABLE || !copies.isStoreFailing()) {
            return null;
        }
        return state == EpochState.COMMITTED || copies.has(Task.Kind.REPLICATE)
                ? EpochState.DURABLE
                : EpochState.COMMITTED;
    }
}
