package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.Succession;
import dev.belay.service.config.Durations;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rule that moves a node's ranks to spares. All ranks capture one epoch, and only those that move wait. Their spares
 * read it from that node's memory, and get the seats once all have it whole. Until then nothing is given up.
 */
record Migrating(Nodes nodes, Lifecycle lifecycle) {
    private static final Logger LOG = LoggerFactory.getLogger(Migrating.class);

    /** Begins one, or returns why it cannot. With a null target, any spares will do. */
    Optional<String> begin(Job job, Incarnation run, String node, @Nullable String target) {
        List<Incarnation.Seat> movers = run.seats(Incarnation.SeatState.RUNNING).stream()
                .filter(seat -> seat.node().equals(node))
                .toList();
        List<Turn.At<RankReport>> spares = job.spares()
                .filter(spare -> !spare.node().equals(node)
                        && nodes.drainOf(spare.node()).isEmpty())
                .filter(spare -> target == null || spare.node().equals(target))
                .toList();
        if (job.moving() != null) {
            return Optional.of("another migration is under way");
        } else if (movers.isEmpty()) {
            return Optional.of("it has no rank on node " + node);
        } else if (spares.size() < movers.size()) {
            return Optional.of(
                    "node %s has %d of its ranks, and %d spares wait on %s: start more with belay run --spare"
                            .formatted(
                                    node,
                                    movers.size(),
                                    spares.size(),
                                    target == null ? "other nodes" : "node " + target));
        }
        job.migration = new Migration(
                run,
                node,
                IntStream.range(0, movers.size())
                        .mapToObj(i -> move(movers.get(i), spares.get(i)))
                        .toList());
        return Optional.empty();
    }

    void apply(Turn turn) {
        Migration migration = turn.job.moving();
        if (migration != null) {
            obstacle(turn, migration)
                    .ifPresentOrElse(cause -> callOff(turn, migration, cause), () -> pursue(turn, migration));
        }
    }

    private static Migration.Move move(Incarnation.Seat seat, Turn.At<RankReport> spare) {
        RankReport report = spare.report();
        return new Migration.Move(
                seat,
                new Incarnation.Seat(
                        seat.rank(),
                        report.session(),
                        spare.node(),
                        report.claim().pid(),
                        Incarnation.SeatState.RUNNING));
    }

    private Optional<String> obstacle(Turn turn, Migration migration) {
        Epoch epoch = migration.epoch;
        Duration timeout = turn.job.settings.timeout();
        if (migration.run.end != null) {
            return Optional.of(migration.run.end.cause());
        } else if (!nodes.isUp(migration.node)) {
            return Optional.of("node " + migration.node + " is down");
        } else if (epoch != null && (epoch.state.isGone() || !epoch.stopPending)) {
            return Optional.of("epoch " + epoch.number + " failed: "
                    + Objects.requireNonNullElse(epoch.cause, epoch.stopCalledOff));
        }
        return migration.moves.stream()
                .flatMap(move -> trouble(turn, move.to()).map(how -> "the spare for " + move.to() + " " + how).stream())
                .findFirst()
                .or(() -> Optional.of("it was still " + migration.state.name().toLowerCase(Locale.ROOT) + " after "
                                + Durations.format(timeout))
                        .filter(_ -> turn.hasPassed(migration.stateSince, timeout)));
    }

    private static Optional<String> trouble(Turn turn, Incarnation.Seat heir) {
        Turn.At<RankReport> session = turn.sessions.get(heir.session());
        if (session == null
                || session.report().phase().isOver()
                || turn.job.claims.refused.containsKey(heir.session())) {
            return Optional.of("is gone");
        }
        return Optional.ofNullable(session.report().verification())
                .filter(verdict -> verdict.outcome() != RankReport.Outcome.VERIFIED)
                .map(verdict -> "could not restore: " + verdict.cause());
    }

    private void pursue(Turn turn, Migration migration) {
        Epoch epoch = migration.epoch;
        if (epoch == null) {
            if (allHeirs(turn, migration, heir -> heir.phase() == RankReport.Phase.RESTORING)
                    && !Barriers.isBusy(turn.job, Long.MAX_VALUE)) {
                epoch = lifecycle.open(turn.job, migration.run, Epoch.Trigger.MIGRATION, null, EpochState.PAUSING);
                epoch.stopPending = true;
                migration.epoch = epoch;
                migration.advance(Migration.State.CAPTURING);
            }
        } else if (migration.state == Migration.State.CAPTURING && epoch.isCheckpoint()) {
            bequeath(turn, migration, epoch);
        } else if (allHeirs(turn, migration, heir -> heir.verification() != null)) {
            handOver(turn, migration, epoch);
        }
    }

    private static boolean allHeirs(Turn turn, Migration migration, Predicate<RankReport> test) {
        return migration.moves.stream()
                .allMatch(move -> test.test(
                        Objects.requireNonNull(turn.sessions.get(move.to().session()))
                                .report()));
    }

    /** In the turn that completes the epoch, which is the last to have its captures. */
    private static void bequeath(Turn turn, Migration migration, Epoch epoch) {
        Map<Integer, Turn.At<JobReport.Capture>> captures = turn.captures(epoch.cut);
        MessageAccounts accounts = new MessageAccounts(
                captures.values().stream().map(Turn.At::report).toList());
        for (Migration.Move move : migration.moves) {
            int rank = move.to().rank();
            JobReport.Calls calls =
                    Objects.requireNonNull(captures.get(rank)).report().calls();
            migration.legacies.put(
                    rank,
                    new Succession.Legacy(
                            epoch.number, epoch.cut, turn.source(epoch, rank), accounts.standing(rank), calls));
        }
        migration.advance(Migration.State.RESTORING);
    }

    private void handOver(Turn turn, Migration migration, Epoch epoch) {
        migration.moves.forEach(move -> migration.run.seat(move.to()));
        turn.job
                .epochs(open -> open.state == EpochState.CAPTURING)
                .forEach(open -> lifecycle.fail(turn.job, open, "ranks moved while it was being taken"));
        epoch.stopPending = false;
        migration.advance(Migration.State.DONE);
        LOG.info(
                "Job {}: its ranks have left node {}, milliseconds {}",
                turn.job.name,
                migration.node,
                migration.millis);
        turn.again();
    }

    private void callOff(Turn turn, Migration migration, String cause) {
        Epoch epoch = migration.epoch;
        if (epoch != null) {
            epoch.stopPending = false;
            if (epoch.state == EpochState.PAUSING) {
                lifecycle.fail(turn.job, epoch, cause);
            }
        }
        migration.cause = cause;
        migration.advance(Migration.State.FAILED);
        LOG.warn("Job {}: its ranks stay on node {}: {}", turn.job.name, migration.node, cause);
        turn.again();
    }
}
