package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.ViewPlan;
import dev.belay.service.cluster.ViewPlan.Closed;
import dev.belay.service.cluster.ViewPlan.Why;
import dev.belay.service.coordinator.tokens.TokenRegistry;
import dev.belay.service.store.JobShelf;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rule of which checkpoint a process reads outside a restore. That epoch is kept for as long as it does. */
record Viewing(TokenRegistry tokens) {
    void apply(Turn turn) {
        Job job = turn.job;
        Map<Long, ViewPlan> before = Map.copyOf(job.views);
        job.views.clear();
        for (JobReport report : job.reports.values()) {
            for (JobReport.View view : report.views()) {
                long epoch = before.get(view.id()) instanceof ViewPlan.Open open ? open.epoch() : view.epoch();
                Optional.ofNullable(answer(turn, view, epoch)).ifPresent(plan -> job.views.put(view.id(), plan));
            }
        }
    }

    /** Null while that cannot be said. */
    private @Nullable ViewPlan answer(Turn turn, JobReport.View view, long epoch) {
        Job job = turn.job;
        Long incarnation = view.incarnation();
        Optional<String> objection =
                tokens.objection(view.tokenHash(), job.name).filter(_ -> !isOfSeatedRank(turn, view));
        if (objection.isPresent()) {
            return new Closed(Why.REFUSED, objection.get());
        } else if (!job.exists) {
            return new Closed(Why.NOT_FOUND, "there is no such job");
        } else if (epoch != 0) {
            return open(turn, view, epoch);
        }
        return incarnation == null ? newest(turn, view, job.lineageEpochs()) : ofRank(turn, view, incarnation);
    }

    private static boolean isOfSeatedRank(Turn turn, JobReport.View view) {
        Incarnation run = turn.job.liveRun();
        return run != null
                && view.incarnation() != null
                && turn.members(run).anyMatch(rank -> rank.claim().tokenHash().equals(view.tokenHash()));
    }

    private static @Nullable ViewPlan ofRank(Turn turn, JobReport.View view, long incarnation) {
        Job job = turn.job;
        Incarnation run = job.run;
        if (run == null || run.id() != incarnation) {
            // Its agent has yet to hear of a roll-back, or of its dismissal.
            return new Closed(Why.ENDED, "this run of it is over");
        }
        CutId after = view.after();
        Epoch own = after == null ? null : job.epoch(after);
        if (own != null && own.state.isOpen()) {
            return null;
        } else if (after != null || run.started) {
            return newest(
                    turn,
                    view,
                    job.lineageEpochs().stream().filter(Epoch::isUsable).toList());
        } else if (run.impossible != null) {
            return new Closed(run.impossible.lost() ? Why.LOST : Why.UNREACHABLE, run.impossible.cause());
        } else if (run.parent == null) {
            return run.end == null ? null : new Closed(Why.ENDED, run.end.cause());
        }
        return run.parent == Incarnation.NO_PARENT ? new Closed(Why.FRESH, "") : open(turn, view, run.parent);
    }

    private static ViewPlan newest(Turn turn, JobReport.View view, List<Epoch> candidates) {
        Job job = turn.job;
        Optional<JobShelf.Damage> newer = job.shelf
                .damageAfter(candidates.isEmpty() ? 0 : candidates.getFirst().number)
                .findFirst();
        if (view.incarnation() == null && newer.isPresent()) {
            return new Closed(
                    Why.LOST,
                    "epoch " + newer.get().epoch() + " cannot be read: "
                            + newer.get().how());
        } else if (candidates.isEmpty()) {
            return job.lineage.isEmpty()
                    ? new Closed(Why.FRESH, "")
                    : new Closed(Why.LOST, "all its checkpoints are damaged");
        }
        return open(turn, view, candidates.getFirst().number);
    }

    private static ViewPlan open(Turn turn, JobReport.View view, long number) {
        Epoch epoch = turn.job.epochs.get(number);
        if (epoch == null) {
            return new Closed(Why.NOT_FOUND, "it has no epoch " + number);
        } else if (!epoch.isCheckpoint()) {
            return new Closed(
                    Why.NOT_FOUND,
                    "epoch " + number + " is " + epoch.state + (epoch.cause == null ? "" : ": " + epoch.cause));
        }
        int ranks = epoch.identity.ranks();
        Source source = view.rank() >= 0 && view.rank() < ranks ? turn.source(epoch, view.rank()) : null;
        return new ViewPlan.Open(number, epoch.checkpoint().label().step(), ranks, view.rank(), source);
    }
}
