package dev.belay.service.agent.job;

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
import org.jspecify.annotations.Nullable;

/** What a rank does at a safe point that asks, and its wait for the outcome. */
record SafePoints(Session session) {
    /** A rank that is this many checkpoints ahead of the slowest waits for it. */
    private static final int MAX_OPEN_CAPTURES = 4;

    /** {@code call} counts the rank's own checkpoints, and is 0 for a safe point that is not one. */
    Result reach(long step, long call, RegionLayout layout) throws IOException, InterruptedException {
        Barrier due;
        boolean lockstep;
        long incarnation;
        synchronized (session.job) {
            Hold hold = session.member().hold;
            if (!session.await(() -> !hold.isHolding() || session.diversion() != null, hold.patience())) {
                hold.giveUp();
                session.job.changed();
            }
            Result diversion = session.diversion();
            if (diversion != null) {
                return diversion;
            }
            due = hold.take(step);
            if (due != null && due.action() == Run.Action.ROLL_BACK) {
                session.member().phase = RankReport.Phase.ROLLING_BACK;
                session.job.changed();
                return Result.of(Code.RESTART);
            }
            lockstep = session.run().mode() == Mode.LOCKSTEP;
            incarnation = session.member().id();
        }
        if (due != null) {
            capture(new CutId(incarnation, due.id()), step, layout);
            Result verdict = due.action() == Run.Action.CAPTURE_AND_STOP ? awaitStop(due) : null;
            if (verdict != null) {
                return verdict;
            }
        }
        // In lockstep every rank meets a barrier in the same call, so one capture serves for both.
        if (call > 0 && (due == null || !lockstep)) {
            capture(CutId.ofCall(incarnation, call), step, layout);
        }
        return Result.OK;
    }

    Result await(EpochState level) throws IOException, InterruptedException {
        synchronized (session.job) {
            Membership member = session.member();
            if (!member.hasCut()) {
                return member.rejoined
                        ? Result.error(Code.FAILED, session + " has taken no checkpoint since its agent restarted")
                        : Result.error(Code.INVALID, session + " has taken no checkpoint to wait for");
            }
            Contact contact = session.job.contact;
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

    private void capture(CutId cut, long step, RegionLayout layout) throws IOException, InterruptedException {
        Capture capture;
        synchronized (session.job) {
            Membership member = session.member();
            Contact contact = session.job.contact;
            // Without a coordinator nothing will close the oldest, and the newest is worth more.
            session.await(() -> member.captures.size() < MAX_OPEN_CAPTURES || contact.trouble() != null, phases(1));
            if (member.captures.size() >= MAX_OPEN_CAPTURES) {
                session.job.close(member.captures.getFirst());
            }
            session.slots().captured(layout.bytes(), member.hasUnsettledCut());
            capture = new Capture(session, cut, step, layout);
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
