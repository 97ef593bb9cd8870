package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.Run;
import dev.belay.service.cluster.Run.Barrier;
import java.io.IOException;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a rank does at a safe point that asks, and its wait for the outcome. */
record SafePoints(Session session) {
    /** A rank that is this many checkpoints ahead of the slowest waits for it. */
    private static final int MAX_OPEN_CAPTURES = 4;

    /** The result of a checkpoint that answers a request which has been given up meanwhile. */
    private static final Result NOT_TAKEN = new Result(Code.OK, 1, "");

    private static final String NO_STREAMS = "it keeps state in streams, and has written none for this epoch:"
            + " call belay_due in place of belay_safepoint, and answer it with belay_checkpoint";

    /** What a rank finds at a safe point: a result that ends its call, or else the barrier to capture for, if any. */
    private record Arrival(
            @Nullable Result result, @Nullable Barrier due, boolean lockstep, long incarnation) {}

    Result pass(Call.Safepoint call, RegionLayout layout) throws IOException, InterruptedException {
        Arrival arrival = arrive(call.step(), call.tell());
        Result result = arrival.result != null ? arrival.result : serve(arrival, call.step(), -1, layout, false);
        return Objects.requireNonNullElse(result, Result.OK);
    }

    Result checkpoint(Call.Checkpoint call, RegionLayout layout) throws IOException, InterruptedException {
        Arrival arrival = arrive(call.step(), false);
        if (arrival.result != null) {
            return arrival.result;
        }
        boolean repeated;
        long number;
        synchronized (session.job) {
            // In lockstep the other ranks took that call as the migration's epoch.
            repeated = session.member().repeats(call) && arrival.lockstep;
            number = session.member().callBase + call.count();
            session.drafts.pending().expect(call.streams());
            session.member().streams = call.streams() > 0;
        }
        // In lockstep every rank meets a barrier in the same call, so one capture serves for both.
        boolean ownEpoch = call.count() > 0 && !repeated && (arrival.due == null || !arrival.lockstep);
        Result verdict = serve(arrival, call.step(), call.count() > 0 ? call.step() : -1, layout, !ownEpoch);
        if (verdict != null) {
            return verdict;
        } else if (ownEpoch) {
            capture(CutId.ofCall(arrival.incarnation, number), call.step(), call.step(), layout, true);
        }
        return ownEpoch || repeated || arrival.due != null ? Result.OK : NOT_TAKEN;
    }

    Result await(EpochState level, boolean block) throws IOException, InterruptedException {
        synchronized (session.job) {
            Membership member = session.member();
            if (member.lastCut() == null) {
                return member.rejoined
                        ? Result.error(Code.FAILED, session + " has taken no checkpoint since its agent restarted")
                        : Result.error(Code.INVALID, session + " has taken no checkpoint to wait for");
            }
            Contact contact = session.job.contact;
            if (!block && !isSettled(member.lastFate(), level)) {
                return Result.of(Code.TIMEOUT);
            }
            session.await(() -> isSettled(member.lastFate(), level) || contact.isLost(), phases(3));
            JobOrders.Fate fate = member.lastFate();
            if (fate != null && fate.state().hasReached(level)) {
                return Result.OK;
            } else if (fate != null && isSettled(fate, level)) {
                String state = fate.state().isGone() ? fate.state().toString() : "is not " + level + " yet";
                return Result.error(
                        Code.FAILED,
                        "epoch " + fate.epoch() + " of job " + session.job.name() + " " + state + ": " + fate.cause());
            }
            return contact.isLost()
                    ? Result.error(Code.UNREACHABLE, contact.describeLoss())
                    : Result.error(Code.FAILED, "the checkpoint of " + session + " was not " + level + " in time");
        }
    }

    private static boolean isSettled(JobOrders.@Nullable Fate fate, EpochState level) {
        return fate != null
                && (fate.state().isGone()
                        || fate.state().hasReached(level)
                        || (fate.blocked() != null && fate.blocked().compareTo(level) <= 0));
    }

    private Arrival arrive(long step, boolean tell) throws IOException, InterruptedException {
        synchronized (session.job) {
            Hold hold = session.member().hold;
            if (!session.await(() -> !hold.isHolding() || session.diversion() != null, hold.patience())) {
                hold.giveUp();
                session.job.changed();
            }
            Result result = session.diversion();
            Barrier due = result == null ? hold.due(step) : null;
            if (due != null && due.action() == Run.Action.ROLL_BACK) {
                hold.serve(due);
                session.member().phase = RankReport.Phase.ROLLING_BACK;
                session.job.changed();
                result = Result.of(Code.RESTART);
            } else if (due != null && tell) {
                result = Result.of(Code.DUE);
            } else if (due != null) {
                hold.serve(due);
            }
            return new Arrival(
                    result,
                    due,
                    session.run().mode() == Mode.LOCKSTEP,
                    session.member().id());
        }
    }

    /** Captures for the barrier, if one is due. Returns null if the rank is to run on. */
    private @Nullable Result serve(Arrival arrival, long step, long openCall, RegionLayout layout, boolean withStreams)
            throws IOException, InterruptedException {
        Barrier due = arrival.due;
        if (due == null) {
            return null;
        }
        capture(new CutId(arrival.incarnation, due.id()), step, openCall, layout, withStreams);
        return due.action() == Run.Action.CAPTURE_AND_STOP ? awaitStop(due) : null;
    }

    private void capture(CutId cut, long step, long openCall, RegionLayout layout, boolean withStreams)
            throws IOException, InterruptedException {
        Capture capture;
        synchronized (session.job) {
            Membership member = session.member();
            Contact contact = session.job.contact;
            // Without a coordinator nothing will close the oldest, and the newest is worth more.
            session.await(() -> member.captures.size() < MAX_OPEN_CAPTURES || contact.trouble() != null, phases(1));
            if (member.captures.size() >= MAX_OPEN_CAPTURES) {
                session.job.close(member.captures.getFirst());
            }
            Draft draft = withStreams ? session.drafts.take() : session.drafts.begin();
            if (!withStreams && member.streams) {
                draft.fail(NO_STREAMS);
            } else {
                session.slots().captured(layout.chunks(), draft.slots(), member.hasUnsettledCut());
            }
            capture = new Capture(session, cut, step, session.calls(openCall), layout, draft);
            session.forecast();
        }
        capture.take();
    }

    /** Holds the rank until the coordinator says stop, or calls the stop off; then it returns null. */
    private @Nullable Result awaitStop(Barrier barrier) throws IOException, InterruptedException {
        synchronized (session.job) {
            Hold hold = session.member().hold;
            session.await(
                    () -> session.diversion() != null || !hold.isAt(barrier.id()) || session.job.contact.isLost(),
                    phases(3));
            return session.diversion();
        }
    }

    private Duration phases(int count) {
        return session.run().timeout().multipliedBy(count);
    }
}
