package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.rank.ControlPage;
import dev.belay.service.agent.rank.Hello;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import dev.belay.service.agent.rank.Ticket;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobOrders.Seat;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RankReport.Phase;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.Run;
import dev.belay.service.cluster.Succession;
import java.io.EOFException;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One attached process: what the coordinator has said of it, and the memory that it shares with the agent. */
final class Session {
    final LocalJob job;
    final long id;

    final RankConnection connection;
    final @Nullable Ticket ticket;

    final Drafts drafts = new Drafts(this);

    /** A spare's changes once, as it is admitted. */
    volatile RankReport.Claim claim;

    private final SlotForecast slots;

    /** Until it has started in the place that this gives it, or the job has rolled back. */
    private @Nullable Succession succession;

    private @Nullable Seat seat;
    private @Nullable Run run;
    private @Nullable Membership member;
    private @Nullable ControlPage control;
    private @Nullable SlotArena arena;
    private @Nullable Phase end;

    Session(LocalJob job, Hello hello, RankConnection connection) {
        this.job = job;
        this.ticket = hello.ticket();
        this.id = ticket != null ? ticket.session() : UUID.randomUUID().getLeastSignificantBits();
        this.claim = hello.claim();
        this.connection = connection;
        this.slots = new SlotForecast(job.memory);
    }

    // The rest is called with the job's monitor held.

    Run run() {
        return Objects.requireNonNull(run);
    }

    Membership member() {
        return Objects.requireNonNull(member);
    }

    SlotArena arena() {
        return Objects.requireNonNull(arena);
    }

    SlotForecast slots() {
        return slots;
    }

    boolean isDecided() {
        return seat != null;
    }

    boolean isRunning() {
        return member != null && end == null;
    }

    boolean isIn(long incarnation) {
        return member != null && member.id() == incarnation;
    }

    void apply(Seat newSeat, @Nullable Run newRun) {
        seat = newSeat;
        if (newSeat.verdict() == JobOrders.Verdict.ADMITTED && newRun != null) {
            admit(newSeat.succession(), newRun);
        } else if (newSeat.verdict() == JobOrders.Verdict.MOVED && member != null) {
            member.port.handOver();
        }
        if (arena != null) {
            arena.limitTo(job.memory.share());
        }
        steer();
    }

    private void admit(@Nullable Succession offered, Run next) {
        if (offered != null) {
            succession = offered;
            claim = claim.as(offered.rank(), offered.ranks());
        } else if (member != null
                && (member.started || member.id() != next.member().incarnation())) {
            succession = null;
        }
        run = succession == null
                ? next
                : next.with(succession.plan(offered == null), offered == null ? next.barrier() : null);
    }

    /** Whether it is a spare that has been given a rank, and has yet to start. */
    boolean isHeir() {
        return succession != null && !member().started;
    }

    Succession.@Nullable Legacy legacy() {
        return succession == null ? null : succession.legacy();
    }

    /** As of the safe point that the rank is in. */
    JobReport.Calls calls(long openAt) {
        return new JobReport.Calls(
                member().callBase + Objects.requireNonNull(control).calls(), openAt);
    }

    void hear(JobOrders.Fate fate) {
        if (member != null) {
            member.hear(fate);
        }
    }

    /** Shares memory with the rank, once it is admitted. */
    ControlPage furnish() throws IOException {
        control = new ControlPage();
        arena = job.tiers.pool().open("belay-" + job.name() + "-" + claim.rank(), connection::map);
        arena.limitTo(job.memory.share());
        return control;
    }

    /** Becomes a member of the incarnation that it is seated in. */
    void join() throws IOException {
        Ticket continued = member == null ? ticket : null;
        leaveIncarnation();
        member = new Membership(job, claim, continued == null ? run().member() : continued.member(), continued);
        Objects.requireNonNull(control).reset();
        steer();
        job.changed();
    }

    void leaveIncarnation() {
        if (member != null) {
            member.leave();
        }
    }

    /** Whether the coordinator has moved this rank on to a later incarnation than the one it runs in. */
    boolean isBehind() {
        return member().id() != run().member().incarnation();
    }

    /** Why the rank cannot stay in the job, or null. */
    @Nullable
    Result dismissal() {
        return seat == null
                ? null
                : switch (seat.verdict()) {
                    case ADMITTED -> null;
                    case REFUSED -> Result.error(Code.REFUSED, seat.reason());
                    case UNREACHABLE -> Result.error(Code.UNREACHABLE, seat.reason());
                    case ENDED, FORGET -> Result.error(Code.ENDED, seat.reason());
                    case STOP -> Result.of(Code.STOP);
                    case MOVED -> new Result(Code.STOP, 0, this + " is done here: " + seat.reason());
                };
    }

    /** Why the rank cannot go on from where it is, or null. */
    @Nullable
    Result diversion() {
        Result dismissal = dismissal();
        if (dismissal != null) {
            return dismissal;
        }
        return isBehind() || member().phase == Phase.ROLLING_BACK ? Result.of(Code.RESTART) : null;
    }

    /** Sets the rank's safe points, and its waiting send or receive, to ask when the agent has something to say. */
    void steer() {
        if (member == null || control == null || end != null) {
            return;
        }
        boolean diverted = diversion() != null;
        if (dismissal() == null && !isBehind()) {
            member.follow(run(), control);
        }
        member.abandonStaleRead(diverted, run().restore());
        control.holdAt(diverted || member.mustCallIn() ? ControlPage.ALWAYS : member.hold.holdAt());
        if (member.messaging && (diverted || isWantedAtSafePoint())) {
            connection.nudge();
        }
    }

    boolean isWantedAtSafePoint() {
        return run().mode() == Mode.FREE && member().hold.isPending();
    }

    /** Returns how many free slots the rank would like the pool to have. */
    int forecast() {
        if (arena == null || member == null || end != null) {
            return 0;
        }
        // A restore comes first: it needs the cores, and the rank may be about to learn its sizes from it.
        boolean restoreAhead = !member.started && (succession != null || run().restore() instanceof RestorePlan.From);
        SlotArena.Aim aim = slots.aim(restoreAhead, member.hasUnsettledCut());
        arena.aim(aim);
        return aim.leastSpare();
    }

    /** Waits for the condition, and returns whether it came true in time. Throws if the rank goes meanwhile. */
    boolean await(BooleanSupplier condition, Duration patience) throws IOException, InterruptedException {
        boolean inTime = job.await(() -> condition.getAsBoolean() || end != null, patience);
        if (end != null && !condition.getAsBoolean()) {
            throw new EOFException("the rank is gone");
        }
        return inTime;
    }

    /** The rank is gone. Its captures and its port live on until the coordinator is done with them. */
    void end(Phase how) {
        end = how;
        job.changed();
    }

    /** Once no thread serves the rank any more. */
    void releaseMemory() {
        drafts.drop();
        if (control != null) {
            control.close();
            control = null;
        }
        if (arena != null) {
            arena.close();
            arena = null;
        }
    }

    RankReport report() {
        if (member != null) {
            return member.report(id, end);
        }
        Phase phase = Objects.requireNonNullElse(end, Phase.ATTACHED);
        return ticket == null
                ? new RankReport(
                        id,
                        claim,
                        null,
                        phase,
                        false,
                        new RankReport.Messaging(false, false, Set.of()),
                        null,
                        null,
                        null)
                : new RankReport(
                        id,
                        claim,
                        ticket.member(),
                        phase,
                        ticket.started(),
                        new RankReport.Messaging(ticket.hadMessages(), true, Set.of()),
                        null,
                        null,
                        null);
    }

    /** Names the rank in a sentence. */
    @Override
    public String toString() {
        return "rank " + claim.rank() + " of job " + job.name();
    }
}
