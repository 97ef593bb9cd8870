package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Tier;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One attempt at a checkpoint, from its trigger until it leaves the history. */
final class Epoch {
    enum Trigger {
        REQUEST,
        INTERVAL,
        RANK
    }

    /** What is fixed when it begins. */
    record Identity(long number, CutId cut, int incarnation, int ranks, Trigger trigger, Instant startedAt) {}

    /** What the catalog keeps of it. {@code maps} has, by rank, where a durable epoch's images are in the store. */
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
            List<String> maps) {}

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

    List<String> maps = List.of();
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
        maps = row.maps;
        captured = checkpoint == null ? 0 : identity.ranks;
        unsaved = false;
    }

    Row row() {
        return new Row(identity, state, stopAt, step, bytes, cause, stopCalledOff, keys, millis, checkpoint, maps);
    }

    /** Whether every rank has captured it, and it is still kept. */
    boolean isCheckpoint() {
        return checkpoint != null;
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
        maps = List.of();
        owed = null;
        copies.assignments.clear();
    }

    /** The first state that it cannot reach while the store fails, or null if the store does not. */
    @Nullable
    EpochState blocked() {
        if (!isCheckpoint() || state == EpochState.DURABLE || !copies.isStoreFailing()) {
            return null;
        }
        return state == EpochState.COMMITTED || copies.has(Tier.PARTNER) ? EpochState.DURABLE : EpochState.COMMITTED;
    }
}
