package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RankReport.Claim;
import dev.belay.service.coordinator.jobs.Incarnation.EndKind;
import dev.belay.service.coordinator.jobs.Incarnation.Seat;
import dev.belay.service.coordinator.jobs.Incarnation.SeatState;
import dev.belay.service.coordinator.nodes.Nodes;
import dev.belay.service.coordinator.tokens.TokenRegistry;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The rule of who has each rank's place: it notices ranks that finish or die, and decides on those that attach. */
record Seating(
        Nodes nodes,
        Lifecycle lifecycle,
        TokenRegistry tokens,
        Function<String, Optional<String>> overLimit,
        Duration lease) {

    void apply(Turn turn) {
        Job job = turn.job;
        job.claims.retain(turn.sessions.keySet());
        if (job.run != null) {
            observe(turn, job.run);
        }
        for (Turn.At<RankReport> session : turn.sessions.values()) {
            RankReport rank = session.report();
            if (rank.phase().isOver() || job.claims.refused.containsKey(rank.session())) {
                continue;
            }
            // A seat outlasts its token, so that changing tokens stops no job.
            if (job.run == null || !job.run.isSeated(rank)) {
                bar(job, session).ifPresentOrElse(reason -> refuse(job, rank, reason), () -> {
                    if (rank.member() == null && !rank.claim().spare()) {
                        decide(turn, session);
                    }
                });
            }
        }
    }

    /** Why the process can have no seat, whoever else has one. */
    private Optional<String> bar(Job job, Turn.At<RankReport> session) {
        return tokens.objection(session.report().claim().tokenHash(), job.name)
                .or(() -> Optional.of("the job is being deleted").filter(_ -> job.deleting))
                .or(() -> job.exists ? Optional.empty() : overLimit.apply(job.name))
                .or(() -> nodes.drainOf(session.node())
                        .filter(_ -> session.report().member() == null)
                        .map(_ -> "node " + session.node() + " is drained, and takes no new ranks"));
    }

    private void observe(Turn turn, Incarnation run) {
        for (Seat seat : run.seats(SeatState.RUNNING)) {
            Turn.At<RankReport> session = turn.sessions.get(seat.session());
            if (session == null) {
                run.missingSince.computeIfAbsent(
                        seat.rank(), _ -> nodes.isUp(seat.node()) ? turn.now : nodes.seenAt(seat.node()));
                continue;
            }
            run.missingSince.remove(seat.rank());
            boolean stopped = run.end != null && run.end.kind() == EndKind.STOPPED;
            if (session.report().phase() == RankReport.Phase.DEAD && !stopped) {
                die(turn, run, seat, seat + " died");
            } else if (session.report().phase().isOver()) {
                run.seat(seat.with(SeatState.FINISHED));
            }
        }
        if (run.end != null) {
            return;
        }
        run.messaging |= turn.members(run).anyMatch(rank -> rank.messaging().used());
        if (run.seats(SeatState.RUNNING).isEmpty()) {
            run.desertedSince = Objects.requireNonNullElse(run.desertedSince, turn.now);
            if (run.seats.size() == run.ranks()) {
                lifecycle.end(turn, run, EndKind.FINISHED, "all its ranks finished");
                JobOrders.Seat needless = new JobOrders.Seat(
                        JobOrders.Verdict.ENDED, "job " + turn.job.name + " has finished, and needs no spare");
                turn.job
                        .spares()
                        .toList()
                        .forEach(spare ->
                                turn.job.claims.refused.put(spare.report().session(), needless));
            } else if (turn.hasPassed(run.desertedSince, lease)) {
                endDeserted(turn, run);
            }
        } else if (run.messaging
                && run.missingSince.isEmpty()
                && turn.members(run).anyMatch(rank -> hasLostMessages(run, rank.messaging()))) {
            lifecycle.rollBack(turn, run, "messages were lost with an agent or a link");
        }
    }

    private static boolean hasLostMessages(Incarnation run, RankReport.Messaging messaging) {
        return messaging.lost() || !messaging.broken().stream().allMatch(run::hasFinished);
    }

    private void decide(Turn turn, Turn.At<RankReport> session) {
        Job job = turn.job;
        Claim claim = session.report().claim();
        Incarnation run = job.liveRun();
        if (run == null) {
            run = begin(turn, claim);
        }
        String objection = objection(job, run, claim);
        if (objection == null) {
            run.seat(
                    new Seat(claim.rank(), session.report().session(), session.node(), claim.pid(), SeatState.RUNNING));
            run.desertedSince = null;
        } else {
            contest(turn, run, session.report(), objection);
        }
    }

    /** In a free job, the ranks that outlived a death stay, and roll back with the replacement. */
    private Incarnation begin(Turn turn, Claim claim) {
        Job job = turn.job;
        Incarnation last = job.run;
        boolean inPlace = last != null
                && last.end != null
                && last.end.kind() == EndKind.FAILED
                && last.identity.mode() == Mode.FREE
                && differs(job, last, claim) == null;
        List<Seat> survivors = last == null || !inPlace
                ? List.of()
                : last.seats(SeatState.RUNNING).stream()
                        .filter(seat -> !job.claims.refused.containsKey(seat.session()))
                        .filter(seat -> !hasLapsed(turn, last, seat))
                        .toList();
        turn.again();
        return lifecycle.begin(
                job, claim.launch(), claim.ranks(), mode(job, claim), claim.fresh() && survivors.isEmpty(), survivors);
    }

    private static @Nullable String objection(Job job, Incarnation run, Claim claim) {
        String difference = differs(job, run, claim);
        Seat seat = run.seats.get(claim.rank());
        if (difference != null || seat == null) {
            return difference;
        }
        return seat.state() == SeatState.RUNNING
                ? "rank " + claim.rank() + " is already attached, as process " + seat.pid() + " on node " + seat.node()
                : "rank " + claim.rank() + " has finished, and the others are still running";
    }

    /** Why the claim is not of this incarnation's launch, or null. */
    private static @Nullable String differs(Job job, Incarnation run, Claim claim) {
        if (!claim.launch().equals(run.identity.launch())) {
            return "it is of launch '" + claim.launch() + "', and launch '" + run.identity.launch()
                    + "' is still running";
        } else if (claim.ranks() != run.ranks()) {
            return "it says that the job has " + claim.ranks() + " ranks, and the job is running with " + run.ranks();
        } else if (mode(job, claim) != run.identity.mode()) {
            return "the job's ranks disagree on whether it is free or lockstep";
        }
        return null;
    }

    /** A claim is refused once its rivals are known to live, and prevails once one of them has outstayed its lease. */
    private void contest(Turn turn, Incarnation run, RankReport rank, String objection) {
        Seat holder = differs(turn.job, run, rank.claim()) == null
                ? run.seats.get(rank.claim().rank())
                : null;
        List<Seat> rivals =
                holder != null && holder.state() == SeatState.RUNNING ? List.of(holder) : run.seats(SeatState.RUNNING);
        Optional<Seat> lapsed =
                rivals.stream().filter(seat -> hasLapsed(turn, run, seat)).findFirst();
        if (rivals.isEmpty()) {
            endDeserted(turn, run);
        } else if (lapsed.isPresent()) {
            die(turn, run, lapsed.get(), lapsed.get() + " was not heard from, and another process claimed its place");
        } else {
            Map<String, Long> probes = turn.job.claims.contested.computeIfAbsent(rank.session(), _ -> new HashMap<>());
            rivals.forEach(seat -> probes.computeIfAbsent(seat.node(), nodes::probe));
            boolean allLive = rivals.stream()
                    .allMatch(seat -> turn.sessions.containsKey(seat.session())
                            && nodes.hasAnswered(seat.node(), probes.getOrDefault(seat.node(), 0L)));
            if (allLive) {
                refuse(turn.job, rank, objection);
            }
        }
    }

    private boolean hasLapsed(Turn turn, Incarnation run, Seat seat) {
        Long since = run.missingSince.get(seat.rank());
        return since != null && turn.hasPassed(since, lease);
    }

    private void die(Turn turn, Incarnation run, Seat seat, String cause) {
        run.seat(seat.with(SeatState.DEAD));
        if (run.end == null) {
            lifecycle.end(turn, run, EndKind.FAILED, cause);
        }
    }

    private void endDeserted(Turn turn, Incarnation run) {
        String absent = run.name(rank -> !run.seats.containsKey(rank)).orElse("no rank");
        lifecycle.end(turn, run, EndKind.FAILED, absent + " never attached");
    }

    private static Mode mode(Job job, Claim claim) {
        return claim.free() ? Mode.FREE : job.settings.mode();
    }

    private static void refuse(Job job, RankReport rank, String reason) {
        String sentence = "rank " + rank.claim().rank() + " cannot attach to job " + job.name + ": " + reason;
        job.claims.refused.put(rank.session(), new JobOrders.Seat(JobOrders.Verdict.REFUSED, sentence));
    }
}
