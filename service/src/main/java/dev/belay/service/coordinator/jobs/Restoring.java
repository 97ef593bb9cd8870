package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RankReport.Outcome;
import dev.belay.service.cluster.RankReport.Phase;
import dev.belay.service.cluster.RankReport.Verification;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.Tier;
import dev.belay.service.config.Durations;
import dev.belay.service.store.Store;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rule that picks one epoch for all ranks of a new incarnation, and falls back until all have verified one. */
record Restoring(Lifecycle lifecycle, Store store) {
    /** With checkpoints in the catalog, a store that hangs delays a restart by no more than this. */
    private static final Duration STORE_GLANCE = Duration.ofSeconds(5);

    private static final Duration STORE_PATIENCE = Duration.ofSeconds(30);
    private static final Logger LOG = LoggerFactory.getLogger(Restoring.class);

    void apply(Turn turn) {
        Job job = turn.job;
        Incarnation run = job.liveRun();
        if (run == null || run.started) {
            return;
        }
        if (run.parent == null && isWoundUp(job, run) && storeAllows(turn, run)) {
            pick(turn, run);
        }
        Epoch parent = run.parent == null ? null : job.epochs.get(run.parent);
        if (parent != null && run.restored == null && run.impossible == null) {
            follow(turn, run, parent);
        }
        run.started = run.parent != null
                && turn.lacking(run, rank -> rank.started() || rank.phase() == Phase.FINISHED)
                        .isEmpty();
        if (run.started) {
            run.lastEpochAt = turn.now;
            if (parent != null && parent.isCheckpoint() && run.restored == null) {
                // Its ranks have read the parent in their own way, or not at all.
                job.continueFrom(parent);
                job.resumeFrom = null;
            }
        }
    }

    /** Whatever the last incarnation had fully captured must be a checkpoint before one is picked. */
    private static boolean isWoundUp(Job job, Incarnation run) {
        return job.closing == null
                && job.epochs(epoch -> epoch.state.isOpen() && epoch.cut.incarnation() != run.id())
                        .isEmpty();
    }

    /** Only a store that answers can say that a job has no checkpoints. */
    private boolean storeAllows(Turn turn, Incarnation run) {
        ShelfState shelf = turn.job.shelf;
        boolean read = shelf.readFor == run.id();
        if (!turn.job.lineage.isEmpty()) {
            return shelf.known || read || turn.hasPassed(run.begunAt, STORE_GLANCE);
        }
        if (read && shelf.failure == null) {
            return true;
        }
        if (read || turn.hasPassed(run.begunAt, STORE_PATIENCE)) {
            String cause = "cannot tell whether job " + turn.job.name + " has checkpoints: "
                    + (read ? shelf.failure : "store " + store + " does not answer");
            JobOrders.Seat refusal = new JobOrders.Seat(JobOrders.Verdict.UNREACHABLE, cause);
            run.seats.values().forEach(seat -> turn.job.claims.refused.put(seat.session(), refusal));
            lifecycle.end(turn, run, Incarnation.EndKind.FAILED, cause);
        }
        return false;
    }

    private static void pick(Turn turn, Incarnation run) {
        Job job = turn.job;
        run.parent = Incarnation.NO_PARENT;
        if (run.identity.fresh()) {
            job.lineage = List.of();
            job.resumeFrom = null;
            LOG.info("Job {}: incarnation {} starts from scratch, as it was told to", job.name, run.identity.number());
            return;
        }
        Epoch chosen = job.resumeFrom == null ? null : job.epochs.get(job.resumeFrom);
        for (Epoch epoch : chosen != null && chosen.isCheckpoint() ? job.ancestry(chosen) : job.lineageEpochs()) {
            turn.gap(epoch)
                    .or(() -> Optional.of(String.valueOf(epoch.cause)).filter(_ -> epoch.has(Epoch.Mark.DAMAGED)))
                    .ifPresent(gap -> reject(job, run, epoch.number, gap));
            if (!run.rejected.containsKey(epoch.number)) {
                run.parent = epoch.number;
                job.shelf
                        .damageAfter(chosen == null ? epoch.number : Long.MAX_VALUE)
                        .forEach(damage -> reject(job, run, damage.epoch(), damage.how()));
                LOG.info(
                        "Job {}: incarnation {} resumes from epoch {}, step {}",
                        job.name,
                        run.identity.number(),
                        epoch.number,
                        epoch.step);
                return;
            }
        }
        job.shelf.damaged.forEach(damage -> reject(job, run, damage.epoch(), damage.how()));
        Collection<String> losses = run.rejected.values();
        if (losses.isEmpty()) {
            LOG.info(
                    "Job {}: incarnation {} starts from scratch, as it has no checkpoint",
                    job.name,
                    run.identity.number());
        } else {
            run.impossible = new RestorePlan.Impossible(
                    true,
                    "no checkpoint is whole (" + String.join("; ", losses)
                            + "). To start from scratch, set BELAY_FRESH=1");
        }
    }

    private static void follow(Turn turn, Incarnation run, Epoch parent) {
        List<Verification> verdicts = turn.members(run)
                .map(RankReport::verification)
                .filter(verdict -> verdict != null && verdict.epoch() == parent.number)
                .toList();
        Optional<Verification> worst = verdicts.stream().max(Comparator.comparing(Verification::outcome));
        Outcome outcome = worst.map(Verification::outcome).orElse(Outcome.VERIFIED);
        String cause = worst.map(Verification::cause).orElse(String.valueOf(parent.cause));
        Predicate<RankReport> done = rank -> rank.started() || hasVerified(rank, parent);
        Optional<String> lagging = turn.lacking(run, done);
        if (!parent.isCheckpoint() || outcome == Outcome.DAMAGED) {
            reject(turn.job, run, parent.number, cause);
            pick(turn, run);
        } else if (outcome == Outcome.UNREACHABLE) {
            run.impossible =
                    new RestorePlan.Impossible(false, "epoch " + parent.number + " cannot be read now: " + cause);
        } else if (lagging.isEmpty()) {
            succeed(turn, run, parent, verdicts);
        } else if (turn.members(run).anyMatch(rank -> rank.phase() == Phase.RESTORING)) {
            run.restoringSince = Objects.requireNonNullElse(run.restoringSince, turn.now);
            if (turn.members(run).anyMatch(rank -> rank.phase().isOver() && !done.test(rank))) {
                run.impossible = new RestorePlan.Impossible(
                        false, "a rank left without restoring; lacking are " + lagging.get());
            } else if (turn.hasPassed(run.restoringSince, turn.job.settings.timeout())) {
                run.impossible = new RestorePlan.Impossible(
                        false,
                        lagging.get() + " did not restore within " + Durations.format(turn.job.settings.timeout()));
            }
        }
    }

    private static void succeed(Turn turn, Incarnation run, Epoch parent, List<Verification> verdicts) {
        Map<String, Long> bytes = new LinkedHashMap<>();
        for (Tier tier : Tier.values()) {
            bytes.put(
                    tier.toString(),
                    verdicts.stream()
                            .mapToLong(verdict -> verdict.bytes().getOrDefault(tier, 0L))
                            .sum());
        }
        long millis =
                TimeUnit.NANOSECONDS.toMillis(turn.now - Objects.requireNonNullElse(run.restoringSince, run.begunAt));
        run.restored = new JobView.Restore(parent.number, millis, bytes, List.copyOf(run.rejected.values()));
        turn.job.continueFrom(parent);
        turn.job.resumeFrom = null;
    }

    private static boolean hasVerified(RankReport rank, Epoch epoch) {
        Verification verdict = rank.verification();
        return verdict != null && verdict.epoch() == epoch.number && verdict.outcome() == Outcome.VERIFIED;
    }

    private static void reject(Job job, Incarnation run, long epoch, String why) {
        String sentence = "epoch " + epoch + " was passed over: " + why;
        if (run.rejected.putIfAbsent(epoch, sentence) == null) {
            LOG.warn("Job {}: {}", job.name, sentence);
        }
    }
}
