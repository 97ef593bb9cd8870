package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The rule of what a job keeps: in the store, in memory, and in its history. */
record Retaining(Nodes nodes, Lifecycle lifecycle, Duration linger) {
    private static final int HISTORY = 200;

    void apply(Turn turn) {
        Job job = turn.job;
        List<Epoch> preferred = job.byPreference();
        int keep = job.settings.keep();
        // The newest of the lineage, and the newest of all, so that restarting from an old epoch can be undone.
        Set<Epoch> kept = new HashSet<>(newestDurable(preferred, keep));
        kept.addAll(newestDurable(job.newestFirst(), keep));
        for (Epoch epoch : preferred.reversed()) {
            if (job.isRead(epoch) || epoch.stopPending || epoch.has(Epoch.Mark.PINNED)) {
                continue;
            }
            if (epoch.state != EpochState.DURABLE) {
                dropUnflushed(job, epoch);
            } else if (!kept.contains(epoch) && !isBase(turn, epoch)) {
                lifecycle.drop(
                        job,
                        epoch,
                        epoch.has(Epoch.Mark.DELETED) ? "it was deleted" : "the job keeps its newest " + keep);
            }
        }
        for (Epoch epoch : job.epochs(epoch -> epoch.state == EpochState.DURABLE && !epoch.copies.borrowed.isEmpty())) {
            if (!job.isRead(epoch) && !epoch.copies.isBusy()) {
                epoch.copies.borrowed.clear();
                job.shelf.untidy = true;
            }
        }
        List<Epoch> gone = job.epochs(epoch -> epoch.state.isGone() && !epoch.stopPending && !epoch.copies.publishing);
        gone.subList(0, Math.max(0, gone.size() - HISTORY)).forEach(job::remove);
    }

    /** The safest of the newer checkpoints that make this one needless. An abandoned one replaces none of the lineage. */
    Optional<Epoch> successor(Job job, Epoch epoch) {
        List<Epoch> rivals = job.lineage.contains(epoch.number) ? job.lineageEpochs() : job.epochs(Epoch::isCheckpoint);
        return rivals.stream()
                .filter(rival -> rival.sequence() > epoch.sequence() && rival.isUsable())
                .max(Comparator.comparing(rival -> rival.state));
    }

    /** A durable epoch stays in memory only as the one that a restart would read, and not for long after its job. */
    boolean staysInMemory(Turn turn, Epoch epoch) {
        Job job = turn.job;
        if (epoch.state != EpochState.DURABLE) {
            return !epoch.state.isGone();
        }
        return job.isRead(epoch)
                || epoch.copies.isBusy()
                || (job.newest(EpochState.COMMITTED).filter(epoch::equals).isPresent()
                        && (job.liveRun() != null || !turn.hasPassed(job.activeAt, linger)));
    }

    /** A node that is being drained lets go of an epoch once that is durable, and others have taken what they can. */
    boolean mayLeave(Job job, CutId cut, String node) {
        Epoch epoch = job.epoch(cut);
        return nodes.drainOf(node).isPresent()
                && epoch != null
                && epoch.state == EpochState.DURABLE
                && !epoch.copies.isBusy()
                && !job.isRead(epoch);
    }

    private void dropUnflushed(Job job, Epoch epoch) {
        if (epoch.has(Epoch.Mark.DELETED)) {
            lifecycle.drop(job, epoch, "it was deleted");
        } else if (!epoch.copies.isBusy()) {
            successor(job, epoch)
                    .filter(newer -> newer.state.hasReached(epoch.state))
                    .ifPresent(newer -> lifecycle.drop(job, epoch, "superseded by epoch " + newer.number));
        }
    }

    /** A damaged epoch does not count, so it pushes no sound one out. It goes when the sound one after it would. */
    private static List<Epoch> newestDurable(List<Epoch> inOrder, int count) {
        List<Epoch> newest = new ArrayList<>();
        int sound = 0;
        for (Epoch epoch : inOrder) {
            if (sound < count && epoch.state == EpochState.DURABLE && !epoch.has(Epoch.Mark.DELETED)) {
                newest.add(epoch);
                sound += epoch.isUsable() ? 1 : 0;
            }
        }
        return newest;
    }

    /** Whether a rank's image may come to refer to its packs. Orders that name a newer base may be on their way to it. */
    private static boolean isBase(Turn turn, Epoch epoch) {
        boolean inLineage = turn.job.lineage.contains(epoch.number);
        return turn.job
                .writers()
                .anyMatch(
                        writer -> writer.base() == epoch.sequence() || (inLineage && writer.base() < epoch.sequence()));
    }
}
