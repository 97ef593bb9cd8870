package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RankReport.Phase;
import dev.belay.service.cluster.Run.Action;
import dev.belay.service.cluster.Run.Barrier;
import dev.belay.service.config.Durations;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;

/**
 * The rule of where the cut falls, for epochs that the ranks did not begin and for roll-backs. One barrier stands at a
 * time. In lockstep its step is the highest that any rank has reached, plus one. That choice never waits for a rank to
 * move, so it cannot deadlock with the job's collectives.
 */
record Barriers(Nodes nodes, Lifecycle lifecycle, Duration pauseTimeout) {
    void apply(Turn turn) {
        Job job = turn.job;
        Incarnation run = job.liveRun();
        boolean rollingBack = run != null && (run.rollBackWanted || hasRankRollingBack(turn, run));
        for (Epoch epoch : job.epochs(Barriers::needsBarrier)) {
            if (run == null || epoch.cut.incarnation() != run.id() || rollingBack) {
                cancel(
                        job,
                        epoch,
                        job.run != null && job.run.end != null ? job.run.end.cause() : "the job was restarted");
            }
        }
        if (run != null && rollingBack) {
            rollBack(turn, run);
        } else if (run != null) {
            beginOnInterval(turn, run);
            Optional<Epoch> next = job.epochs(Barriers::needsBarrier).stream().findFirst();
            next.ifPresent(epoch -> pursue(turn, run, epoch));
            if (next.filter(Barriers::needsBarrier).isEmpty()) {
                run.barrier = null;
                next.ifPresent(_ -> turn.again());
            }
        }
    }

    /** Whether an epoch that was asked for now would have to wait for another. */
    static boolean isBusy(Job job, long before) {
        return job.epochs.headMap(before).values().stream()
                .anyMatch(epoch -> needsBarrier(epoch)
                        || (epoch.state == EpochState.REPLICATING && !epoch.cut.byRanks() && epoch.blocked() == null));
    }

    private static boolean needsBarrier(Epoch epoch) {
        return epoch.stopPending || (epoch.state.isOpen() && !epoch.cut.byRanks());
    }

    private void beginOnInterval(Turn turn, Incarnation run) {
        Duration interval = turn.job.settings.interval();
        boolean possible = run.started
                && run.missingSince.isEmpty()
                && run.seats(Incarnation.SeatState.FINISHED).isEmpty();
        if (interval.isPositive()
                && possible
                && !isBusy(turn.job, Long.MAX_VALUE)
                && turn.hasPassed(run.lastEpochAt, interval)) {
            lifecycle.open(turn.job, run, Epoch.Trigger.INTERVAL, null, EpochState.PAUSING);
        }
    }

    private void pursue(Turn turn, Incarnation run, Epoch epoch) {
        if (epoch.state == EpochState.QUEUED && !isBusy(turn.job, epoch.number)) {
            lifecycle.advance(turn.job, epoch, EpochState.PAUSING);
        }
        if (epoch.state == EpochState.QUEUED) {
            run.barrier = null;
        } else if (epoch.state == EpochState.PAUSING) {
            pause(turn, run, epoch);
        } else if (!epoch.state.isOpen() && epoch.stopAt != null) {
            decideStop(turn, run, epoch, epoch.stopAt);
        }
    }

    private void pause(Turn turn, Incarnation run, Epoch epoch) {
        Job job = turn.job;
        Optional<String> obstacle = run.seats.values().stream()
                .flatMap(seat -> absence(seat).stream())
                .findFirst();
        if (obstacle.isEmpty() && (run.barrier == null || run.barrier.id() != epoch.number)) {
            run.barrier = null;
            Optional<String> unready = turn.lacking(run, rank -> isReady(run, rank));
            if (unready.isPresent()) {
                if (turn.hasPassed(epoch.phaseSince, job.settings.timeout())) {
                    cancel(
                            job,
                            epoch,
                            unready.get() + " did not attach and start within "
                                    + Durations.format(job.settings.timeout()));
                }
                return;
            }
        }
        Action action = epoch.stopPending ? Action.CAPTURE_AND_STOP : Action.CAPTURE;
        obstacle.or(() -> agree(turn, run, epoch.number, action)).ifPresent(cause -> cancel(job, epoch, cause));
        if (epoch.state == EpochState.PAUSING && run.barrier != null && run.barrier.step() != null) {
            lifecycle.advance(job, epoch, EpochState.CAPTURING);
            turn.again();
        }
    }

    /** Why a seat's rank cannot take part in an epoch at all. */
    Optional<String> absence(Incarnation.Seat seat) {
        if (seat.state() == Incarnation.SeatState.FINISHED) {
            return Optional.of(seat + " finished before the cut");
        }
        return nodes.isUp(seat.node())
                ? Optional.empty()
                : Optional.of("node " + seat.node() + ", which has rank " + seat.rank() + ", is down");
    }

    /** A rank that has just reconnected is not: its agent does not know its step until it has called. */
    private static boolean isReady(Incarnation run, RankReport rank) {
        return rank.phase() == Phase.RUNNING || (!rank.started() && Objects.equals(run.parent, Incarnation.NO_PARENT));
    }

    /** Arms the barrier, and gives it its step once every rank is armed. Returns why that has failed. */
    private Optional<String> agree(Turn turn, Incarnation run, long id, Action action) {
        if (run.barrier == null || run.barrier.id() != id) {
            run.barrierSince = turn.now;
        }
        Optional<String> unarmed = turn.lacking(
                run,
                rank -> rank.armed() != null
                        && rank.armed().barrier() == id
                        && !rank.armed().gaveUp());
        Long step = null;
        if (run.identity.mode() == Mode.FREE) {
            step = 0L;
        } else if (unarmed.isEmpty()) {
            step = 1
                    + turn.members(run)
                            .mapToLong(
                                    rank -> Objects.requireNonNull(rank.armed()).step())
                            .max()
                            .orElseThrow();
        }
        run.barrier = new Barrier(id, action, step, pauseTimeout);
        return step == null && turn.hasPassed(run.barrierSince, pauseTimeout)
                ? unarmed.map(
                        ranks -> "the agent of " + ranks + " did not answer within " + Durations.format(pauseTimeout))
                : Optional.empty();
    }

    private void decideStop(Turn turn, Incarnation run, Epoch epoch, EpochState level) {
        EpochState blocked = epoch.blocked();
        if (epoch.state.hasReached(level)) {
            epoch.stopPending = false;
            lifecycle.end(turn, run, Incarnation.EndKind.STOPPED, "the job was stopped at epoch " + epoch.number);
        } else if (epoch.state.isGone() || (blocked != null && blocked.compareTo(level) <= 0)) {
            cancel(turn.job, epoch, String.valueOf(epoch.cause));
        } else if (turn.hasPassed(epoch.phaseSince, turn.job.settings.timeout())) {
            cancel(turn.job, epoch, "it was not " + level + " within " + Durations.format(turn.job.settings.timeout()));
        }
    }

    /** Fails an epoch that has no cut yet. One that has is left to finish if it can, and only its stop is called off. */
    private void cancel(Job job, Epoch epoch, String cause) {
        if (epoch.state.compareTo(EpochState.CAPTURING) < 0) {
            lifecycle.fail(job, epoch, cause);
        } else if (epoch.stopPending && !epoch.state.isGone()) {
            epoch.stopCalledOff = "the stop was called off, and the job runs on: " + cause;
            epoch.unsaved = true;
        }
        epoch.stopPending = false;
    }

    private void rollBack(Turn turn, Incarnation run) {
        String cause = run.rollBackWanted ? "an operator restarted the job" : "a rank asked to restore";
        long id = -run.identity.number();
        // A rank that waits for a message from one that has rolled back would never reach the step.
        boolean atOnce = run.identity.mode() == Mode.FREE || !run.started || (run.messaging && !run.rollBackWanted);
        boolean agreed = run.barrier != null && run.barrier.id() == id && run.barrier.step() != null;
        if (atOnce
                || turn.lacking(run, rank -> rank.phase() == Phase.ROLLING_BACK).isEmpty()
                || !run.seats(Incarnation.SeatState.FINISHED).isEmpty()
                || (agreed
                        ? turn.hasPassed(run.barrierSince, turn.job.settings.timeout())
                        : agree(turn, run, id, Action.ROLL_BACK).isPresent())) {
            lifecycle.rollBack(turn, run, cause);
        } else if (!agreed && run.barrier != null && run.barrier.step() != null) {
            turn.again();
        }
    }

    private static boolean hasRankRollingBack(Turn turn, Incarnation run) {
        return turn.members(run).anyMatch(rank -> rank.phase() == Phase.ROLLING_BACK);
    }
}
