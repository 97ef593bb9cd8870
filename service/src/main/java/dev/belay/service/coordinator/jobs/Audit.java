package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Tier;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** One reading of every copy of a job's checkpoints, an epoch at a time, newest first. */
final class Audit {
    enum Verdict {
        PENDING,
        SOUND,
        REPAIRED,
        /** No tier has some part of it. */
        DAMAGED,
        UNCHECKED
    }

    /** One epoch's part. */
    static final class Check {
        final Epoch epoch;
        final List<Assignment> assignments = new ArrayList<>();
        final Map<Tier, Long> damaged = new EnumMap<>(Map.of(Tier.MEMORY, 0L, Tier.STORE, 0L));

        Verdict verdict = Verdict.PENDING;
        boolean begun;
        long bytes;
        boolean lost;

        @Nullable
        String cause;

        /** If the epoch was durable when its check began: its maps by rank and its packs, as they are to be. */
        final List<String> maps = new ArrayList<>();

        final Set<String> packs = new TreeSet<>();

        Check(Epoch epoch) {
            this.epoch = epoch;
        }
    }

    final Instant startedAt = Lifecycle.now();
    final List<Check> checks;

    /** The packs in which it has found damage. */
    final Set<String> badPacks = new HashSet<>();

    Audit(List<Epoch> epochs) {
        checks = new ArrayList<>(epochs.stream().map(Check::new).toList());
    }

    /** Empty once it is done. */
    Optional<Check> current() {
        return checks.stream().filter(check -> check.verdict == Verdict.PENDING).findFirst();
    }

    /** The last epoch that it has found whole in the store. What the next shares with it is not read again. */
    Optional<Epoch> lastWhole() {
        return checks.reversed().stream()
                .filter(check ->
                        (check.verdict == Verdict.SOUND || check.verdict == Verdict.REPAIRED) && !check.maps.isEmpty())
                .map(check -> check.epoch)
                .filter(Epoch::isCheckpoint)
                .findFirst();
    }
}
