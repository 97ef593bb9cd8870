package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The rule of what a job keeps: in the store, in memory, and in its history. */
record Retaining(Lifecycle lifecycle, Duration linger) {
    private static final int HISTORY = 200;

    void apply(Turn turn) {
        Job job = turn.job;
        List<Epoch> preferred = byPreference(job);
        int keep = job.settings.keep();
        // The newest of the lineage, and the newest of all, so that restarting from an old epoch can be undone.
        Set<Epoch> kept = new HashSet<>();
        durable(preferred.stream()).limit(keep).forEach(kept::add);
        durable(preferred.stream()
                        .sorted(Comparator.comparingLong(Epoch::sequence).reversed()))
                .limit(keep)
                .forEach(kept::add);
        for (Epoch epoch : preferred.reversed()) {
            if (job.isPinned(epoch) || epoch.stopPending) {
                continue;
            }
            if (epoch.state == EpochState.DURABLE && !kept.contains(epoch)) {
                lifecycle.drop(job, epoch, "the job keeps its newest " + keep);
            } else if (epoch.state != EpochState.DURABLE && !epoch.copies.isBusy()) {
                successor(job, epoch)
                        .filter(newer -> newer.state.hasReached(epoch.state))
                        .ifPresent(newer -> lifecycle.drop(job, epoch, "superseded by epoch " + newer.number));
            }
        }
        List<Epoch> gone = job.epochs(epoch -> epoch.state.isGone() && !epoch.stopPending);
        gone.subList(0, Math.max(0, gone.size() - HISTORY)).forEach(job::remove);
    }

    /** The checkpoints in the order in which a restart would want them: the lineage, then the abandoned. */
    List<Epoch> byPreference(Job job) {
        Stream<Epoch> newestFirst = job.epochs(Epoch::isCheckpoint).stream()
                .sorted(Comparator.comparingLong(Epoch::sequence).reversed());
        return Stream.concat(job.lineageEpochs().stream(), newestFirst)
                .distinct()
                .toList();
    }

    /** The safest of the newer checkpoints that make this one needless. An abandoned one replaces none of the lineage. */
    Optional<Epoch> successor(Job job, Epoch epoch) {
        List<Epoch> rivals = job.lineage.contains(epoch.number) ? job.lineageEpochs() : job.epochs(Epoch::isCheckpoint);
        return rivals.stream()
                .filter(rival -> rival.sequence() > epoch.sequence())
                .max(Comparator.comparing(rival -> rival.state));
    }

    /** A durable epoch stays in memory only as the one that a restart would read, and not for long after its job. */
    boolean staysInMemory(Turn turn, Epoch epoch) {
        Job job = turn.job;
        if (epoch.state != EpochState.DURABLE) {
            return !epoch.state.isGone();
        }
        return job.isPinned(epoch)
                || epoch.copies.isBusy()
                || (job.newest(EpochState.COMMITTED).filter(epoch::equals).isPresent()
                        && (job.liveRun() != null || !turn.hasPassed(job.activeAt, linger)));
    }

    private static Stream<Epoch> durable(Stream<Epoch> epochs) {
        return epochs.filter(epoch -> epoch.state == EpochState.DURABLE);
    }
}
