package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.ControlPage;
import dev.belay.service.agent.rank.Hello;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import dev.belay.service.agent.rank.Ticket;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.RankReport.Phase;
import dev.belay.service.cluster.Succession;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Admits one rank, and hands each of its calls to the part that answers it. */
final class RankServer extends CallServer {
    private static final Duration ADMISSION_PATIENCE = Duration.ofMinutes(9);

    private final Session session;
    private final SafePoints safePoints;

    // The calling thread's own.
    private RegionLayout layout = RegionLayout.of(List.of());
    private @Nullable String badRegions;
    private @Nullable Ticket issued;
    private boolean hasRead;

    RankServer(Session session, Hello hello) {
        super(session.job, session.connection, hello);
        this.session = session;
        this.safePoints = new SafePoints(session);
    }

    private interface Work {
        Result run() throws IOException, InterruptedException;
    }

    @Override
    public void expect(long regionBytes, long streamBytes) {
        synchronized (job) {
            session.slots().expect(regionBytes, streamBytes);
            job.forecast();
        }
    }

    @Override
    public void request(boolean stop) {
        synchronized (job) {
            if (session.isRunning() && session.dismissal() == null) {
                job.request(stop);
            }
        }
    }

    @Override
    @Nullable
    Result admit() throws IOException, InterruptedException {
        ControlPage control;
        SlotArena arena;
        synchronized (job) {
            // A spare, or a rank that is already running, loses nothing by waiting.
            boolean running = session.ticket != null || session.claim.spare();
            BooleanSupplier hopeless = () -> !running && job.contact.isHopeless();
            boolean inTime;
            do {
                inTime = session.await(() -> session.isDecided() || hopeless.getAsBoolean(), ADMISSION_PATIENCE);
            } while (running && !inTime);
            if (!session.isDecided()) {
                String why = inTime ? job.contact.describeLoss() : "the job's last run has not been wound up";
                return Result.error(Code.UNREACHABLE, "cannot attach " + session + ": " + why);
            }
            Result dismissal = session.dismissal();
            if (dismissal != null) {
                return dismissal;
            }
            try {
                control = session.furnish();
                session.join();
            } catch (IOException e) {
                return Result.error(Code.SYSTEM, "the agent cannot take " + session + ": " + e.getMessage());
            }
            arena = session.arena();
        }
        issueTicket();
        connection.welcome(session.claim, control, arena);
        return null;
    }

    @Override
    @Nullable
    Result answer(Call call) throws IOException, InterruptedException {
        Result result = switch (call) {
            case Call.Regions(List<Call.Region> table) -> protect(RegionLayout.of(table), null);
            case Call.BadRegions(String cause) -> protect(layout, cause);
            case Call.Streamed streamed -> stream(streamed);
            case Call.Restore _ -> endingDraft(() -> onRegions(() -> new Restore(session, layout).run()));
            case Call.Safepoint safepoint -> onRegions(() -> started(() -> safePoints.pass(safepoint, layout)));
            case Call.Checkpoint checkpoint ->
                endingDraft(() -> onRegions(() -> started(() -> safePoints.checkpoint(checkpoint, layout))));
            case Call.Wait(EpochState level, boolean block) -> safePoints.await(level, block);
            case Call.Discard _ -> endingDraft(() -> Result.OK);
            case Call.Ask(Errand errand) -> ask(errand);
            case Call.Poll poll -> started(() -> new Polls(session).answer(poll));
            case Call.Listing listing -> list(listing);
            case Call.Read read -> view.read(read, standpoint());
        };
        if (result != null) {
            issueTicket();
            synchronized (job) {
                session.steer();
            }
        }
        return result;
    }

    @Override
    void hangUp(RankConnection.Farewell farewell) {
        session.end(farewell == RankConnection.Farewell.DETACHED ? Phase.FINISHED : Phase.DEAD);
        boolean neverHeardOf = !session.isDecided() && job.contact.trouble() != null;
        boolean livesOn = farewell == RankConnection.Farewell.WILL_RETURN
                || (farewell == RankConnection.Farewell.NONE && job.contact.isLeaving());
        if (livesOn || neverHeardOf || (session.claim.spare() && !session.isDecided())) {
            job.forget(session);
        }
    }

    @Override
    void release() {
        session.releaseMemory();
    }

    @Override
    public String toString() {
        return session.toString();
    }

    private @Nullable Result protect(RegionLayout newLayout, @Nullable String fault) {
        layout = newLayout;
        badRegions = fault;
        return null;
    }

    private @Nullable Result stream(Call.Streamed call) throws IOException, InterruptedException {
        Draft draft;
        synchronized (job) {
            draft = session.drafts.pending();
            session.member().streams = true;
        }
        draft.receive(call.notes());
        if (!call.more()) {
            return null;
        }
        connection.lend(draft.lend());
        synchronized (job) {
            session.slots().streamed(draft.slots());
            job.forecast();
        }
        return Result.OK;
    }

    private Result list(Call.Listing call) throws IOException, InterruptedException {
        long epoch = call.epoch();
        synchronized (job) {
            // A rank that was told to roll back reads what the next incarnation resumes from.
            session.await(
                    () -> session.member().phase != Phase.ROLLING_BACK
                            || session.isBehind()
                            || session.dismissal() != null,
                    session.run().timeout().multipliedBy(2));
            if (epoch == 0 && session.isHeir()) {
                session.member().phase = Phase.RESTORING;
                job.changed();
                session.await(
                        () -> session.legacy() != null || session.dismissal() != null,
                        session.run().timeout().multipliedBy(2));
                Succession.Legacy legacy = session.legacy();
                if (legacy == null) {
                    return Objects.requireNonNullElse(
                            session.dismissal(),
                            Result.error(Code.UNREACHABLE, "the rank that it was to take over from did not capture"));
                }
                epoch = legacy.epoch();
            }
        }
        hasRead = true;
        Result result = view.list(new Call.Listing(epoch, call.rank()), standpoint());
        if (call.rank() == session.claim.rank() && view.hasStreams()) {
            synchronized (job) {
                session.member().streams = true;
            }
        }
        return result;
    }

    private Result ask(Errand errand) throws IOException, InterruptedException {
        Errand.Answer answer = job.run(errand);
        if (answer == null) {
            return Result.error(Code.UNREACHABLE, job.contact.describeLoss());
        } else if (answer.refusal() != null) {
            return Result.error(Code.REFUSED, answer.refusal());
        }
        connection.history(answer.history());
        return Result.OK;
    }

    private View.Standpoint standpoint() {
        synchronized (job) {
            return new View.Standpoint(
                    session.run().member().incarnation(),
                    session.isBehind() ? null : session.member().lastCut());
        }
    }

    /** Whatever comes of such a call, libbelay has given up its streams and the slots that it was lent. */
    private Result endingDraft(Work work) throws IOException, InterruptedException {
        try {
            return work.run();
        } finally {
            synchronized (job) {
                session.drafts.drop();
            }
        }
    }

    /** A safe point or a restore, after which reads may be of another checkpoint. */
    private Result onRegions(Work work) throws IOException, InterruptedException {
        view.close();
        return badRegions != null ? Result.error(Code.INVALID, badRegions) : work.run();
    }

    /** A rank need not restore: its first safe point, send or receive starts it too. */
    private Result started(Work work) throws IOException, InterruptedException {
        Result takeover = takeOver();
        if (takeover.code() != Code.OK) {
            return takeover;
        }
        synchronized (job) {
            if (session.dismissal() == null && session.isBehind() && !session.member().started) {
                session.join();
            }
            Membership member = session.member();
            Result obstacle = Optional.ofNullable(session.diversion()).orElse(member.failedRestore);
            if (obstacle != null) {
                return obstacle;
            } else if (member.mustCallIn()) {
                member.start(MemorySegment.NULL, null);
                job.changed();
            }
        }
        return work.run();
    }

    /** A spare that has read the checkpoint in its own way has yet to get its messages, and its seat. */
    private Result takeOver() throws IOException, InterruptedException {
        synchronized (job) {
            if (!session.isHeir()) {
                return Result.OK;
            }
        }
        return hasRead
                ? new Restore(session, RegionLayout.of(List.of())).run()
                : Result.error(
                        Code.INVALID, session + " is a spare, and must restore or read the checkpoint before it runs");
    }

    private void issueTicket() throws IOException {
        Ticket ticket;
        synchronized (job) {
            ticket = session.member().ticket(session.id);
        }
        if (!ticket.equals(issued)) {
            issued = ticket;
            connection.ticket(ticket);
        }
    }
}
