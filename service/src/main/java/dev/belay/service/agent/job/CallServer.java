package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.ControlPage;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import dev.belay.service.agent.rank.Ticket;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.RankReport.Phase;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Serves one rank with two threads. One only reads, so that a death is seen at once. The other admits the rank and
 * then works through its calls, which may wait for long.
 */
final class CallServer implements RankConnection.Listener {
    /** libbelay has one call under way, and sends at most a region table ahead of it. */
    private static final int MAX_CALLS_QUEUED = 4;

    private static final Duration ADMISSION_PATIENCE = Duration.ofMinutes(9);
    private static final Duration COORDINATOR_PATIENCE = Duration.ofMinutes(1);
    private static final Logger LOG = LoggerFactory.getLogger(CallServer.class);

    private final Session session;
    private final LocalJob job;
    private final RankConnection connection;
    private final SafePoints safePoints;
    private final BlockingQueue<Call> calls = new ArrayBlockingQueue<>(MAX_CALLS_QUEUED);
    private volatile boolean gone;

    // The calling thread's own.
    private RegionLayout layout = RegionLayout.of(List.of());
    private @Nullable String badRegions;
    private @Nullable Ticket issued;

    CallServer(Session session) {
        this.session = session;
        this.job = session.job;
        this.connection = session.connection;
        this.safePoints = new SafePoints(session);
    }

    void serve() throws IOException {
        Thread caller = Thread.ofPlatform().name("belay-calls").daemon().start(this::answerCalls);
        RankConnection.Farewell farewell = RankConnection.Farewell.NONE;
        try {
            farewell = connection.listen(this);
        } finally {
            connection.shutdown();
            synchronized (job) {
                gone = true;
                session.end(farewell == RankConnection.Farewell.DETACHED ? Phase.FINISHED : Phase.DEAD);
                boolean neverHeardOf = !session.isDecided() && job.contact.trouble() != null;
                boolean livesOn = farewell == RankConnection.Farewell.WILL_RETURN
                        || (farewell == RankConnection.Farewell.NONE && job.contact.isLeaving());
                if (livesOn || neverHeardOf) {
                    job.forget(session);
                }
                caller.interrupt();
            }
        }
    }

    @Override
    public void expect(long bytes) {
        synchronized (job) {
            session.slots().expect(bytes);
            job.forecast();
        }
    }

    @Override
    public void call(Call call) {
        if (!calls.offer(call)) {
            throw new IllegalArgumentException(session + " sends calls without waiting for their results");
        }
    }

    private void answerCalls() {
        try {
            Result refusal = admit();
            if (refusal != null) {
                connection.result(refusal);
            }
            while (refusal == null && !gone) {
                answer(calls.take());
            }
        } catch (IOException | InterruptedException e) {
            LOG.debug("Done with {}: {}", session, e.toString());
        } catch (RuntimeException e) {
            LOG.error("Serving {} failed", session, e);
        } finally {
            connection.shutdown();
            synchronized (job) {
                session.releaseMemory();
            }
        }
    }

    private @Nullable Result admit() throws IOException, InterruptedException {
        ControlPage control;
        SlotArena arena;
        synchronized (job) {
            // A rank that is already running loses nothing by waiting.
            boolean running = session.ticket != null;
            BooleanSupplier hopeless = () -> !running && job.contact.isSilentFor(COORDINATOR_PATIENCE);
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

    private void answer(Call call) throws IOException, InterruptedException {
        session.inCall = true;
        Result result = switch (call) {
            case Call.Regions(List<Call.Region> table) -> protect(RegionLayout.of(table), null);
            case Call.BadRegions(String cause) -> protect(layout, cause);
            case Call.Restore _, Call.Safepoint _, Call.Checkpoint _
            when badRegions != null -> Result.error(Code.INVALID, badRegions);
            case Call.Restore _ -> new Restore(session, layout).run();
            case Call.Safepoint(long step) -> reach(step, 0);
            case Call.Checkpoint(long step, long count) -> reach(step, count);
            case Call.Wait(EpochState level) -> safePoints.await(level);
            case Call.Poll poll -> poll(poll);
        };
        if (result != null) {
            issueTicket();
            synchronized (job) {
                session.steer();
            }
            connection.result(result);
        }
        session.inCall = false;
    }

    private @Nullable Result protect(RegionLayout newLayout, @Nullable String fault) {
        layout = newLayout;
        badRegions = fault;
        return null;
    }

    private Result reach(long step, long call) throws IOException, InterruptedException {
        Result obstacle = begin();
        return obstacle != null ? obstacle : safePoints.reach(step, call, layout);
    }

    /** A rank need not restore: its first safe point, send or receive starts it too. Returns why it cannot go on. */
    private @Nullable Result begin() throws IOException {
        synchronized (job) {
            if (session.dismissal() == null && session.isBehind() && !session.member().started) {
                session.join();
            }
            Membership member = session.member();
            Result obstacle = Optional.ofNullable(session.diversion()).orElse(member.failedRestore);
            if (obstacle == null && member.mustCallIn()) {
                member.start(MemorySegment.NULL);
                job.changed();
            }
            return obstacle;
        }
    }

    private Result poll(Call.Poll poll) throws IOException, InterruptedException {
        Result obstacle = begin();
        if (obstacle != null) {
            return obstacle;
        }
        Membership member;
        List<Capture> open;
        synchronized (job) {
            member = session.member();
            open = List.copyOf(member.captures);
            member.messaging = true;
            boolean broken = poll.port() == Call.Port.BROKEN;
            if (broken) {
                member.brokenPeers.add(Math.min(poll.peer(), session.claim.ranks()));
            }
            job.changed();
            if (member.rejoined || broken) {
                return awaitRollBack(poll);
            }
            if (poll.port() == Call.Port.WORKING && session.isWantedAtSafePoint()) {
                return Result.of(Code.INTERRUPTED);
            }
        }
        if (poll.port() == Call.Port.MISSING) {
            // Captures do not hold a rank for their marks until it has a port.
            for (Capture capture : open) {
                capture.holdForMark();
            }
            connection.port(member.port.descriptors());
        }
        return Result.OK;
    }

    /** Unless the peer has only finished, messages are lost, and the job rolls back once all its ranks can be reached. */
    private Result awaitRollBack(Call.Poll poll) throws IOException, InterruptedException {
        boolean timed = poll.timeoutMillis() >= 0;
        BooleanSupplier finished = () -> session.run().finished().contains(poll.peer());
        session.await(
                () -> session.diversion() != null || finished.getAsBoolean(),
                timed ? Duration.ofMillis(poll.timeoutMillis()) : session.run().timeout());
        if (session.diversion() == null && finished.getAsBoolean()) {
            return Result.error(Code.UNREACHABLE, poll.reason());
        }
        String cause = poll.reason().isEmpty() ? "its agent restarted" : poll.reason();
        Result otherwise = timed
                ? Result.of(Code.TIMEOUT)
                : Result.error(
                        Code.UNREACHABLE, session + " has lost its VCs, and the job did not roll back: " + cause);
        return Objects.requireNonNullElse(session.diversion(), otherwise);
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
