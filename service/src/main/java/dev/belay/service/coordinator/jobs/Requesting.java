package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.coordinator.nodes.Drain;
import dev.belay.service.coordinator.nodes.Nodes;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The rule that begins the epochs which are asked for: by operators, by ranks, and by the drain of a node. */
record Requesting(Nodes nodes, Lifecycle lifecycle, Migrating migrating) {
    void apply(Turn turn) {
        Job job = turn.job;
        Incarnation run = job.liveRun();
        Map<Long, Boolean> asked = new HashMap<>();
        job.reports.forEach((node, report) -> {
            if (run != null && report.ranks().stream().anyMatch(run::isSeated)) {
                Optional.ofNullable(report.request()).ifPresent(request -> asked.put(request.id(), request.stop()));
                nodes.drainOf(node)
                        .filter(Drain::stopRanks)
                        .filter(drain -> !isLeftToSpares(job, run, node, drain))
                        .ifPresent(drain -> asked.put(drain.id(), true));
            }
        });
        job.requests.keySet().retainAll(asked.keySet());
        if (run == null) {
            job.drainsTried.clear();
            return;
        }
        // A roll-back cancels the epoch, and not the reason for it.
        job.requests.values().removeIf(epoch -> epoch.cut.incarnation() != run.id());
        asked.forEach((id, stop) -> job.requests.computeIfAbsent(
                id,
                _ -> job
                        .epochs(epoch -> stop
                                && epoch.stopPending
                                && epoch.stopAt != null
                                && epoch.cut.incarnation() == run.id())
                        .stream()
                        .findFirst()
                        .orElseGet(() -> request(job, run, stop ? EpochState.DURABLE : null))));
    }

    /** A drain tries spares once, after any other migration. If there are too few or that fails, the job is stopped. */
    private boolean isLeftToSpares(Job job, Incarnation run, String node, Drain drain) {
        if (job.moving() != null) {
            return !job.requests.containsKey(drain.id());
        }
        return job.drainsTried.add(drain.id())
                && migrating.begin(job, run, node, null).isEmpty();
    }

    /** Joins the epoch that has yet to choose its cut, if there is one, so that any number of callers make two at most. */
    Epoch request(Job job, Incarnation run, @Nullable EpochState stopAt) {
        Epoch epoch = job
                .epochs(open -> open.state.compareTo(EpochState.CAPTURING) < 0
                        && open.cut.incarnation() == run.id()
                        && open.identity.trigger() != Epoch.Trigger.MIGRATION)
                .stream()
                .reduce((_, later) -> later)
                .orElseGet(() -> lifecycle.open(
                        job,
                        run,
                        Epoch.Trigger.REQUEST,
                        null,
                        Barriers.isBusy(job, Long.MAX_VALUE) ? EpochState.QUEUED : EpochState.PAUSING));
        if (stopAt != null) {
            epoch.stopAt = epoch.stopAt == EpochState.DURABLE ? epoch.stopAt : stopAt;
            epoch.stopPending = true;
        }
        epoch.unsaved = true;
        return epoch;
    }

    /** As {@link JobOrders#served}. */
    static long served(Job job, JobReport report) {
        JobReport.Request request = report.request();
        if (request == null) {
            return 0;
        }
        Incarnation run = job.liveRun();
        Epoch epoch = job.requests.get(request.id());
        boolean pending = run != null
                && (epoch == null
                        ? report.ranks().stream().anyMatch(run::isSeated)
                        : epoch.stopPending
                                || epoch.cut.incarnation() != run.id()
                                || run.rollBackWanted
                                || (epoch.state.compareTo(EpochState.COMMITTED) < 0 && epoch.blocked() == null));
        return pending ? 0 : request.id();
    }
}
