package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;

/** What a rank is told when a send or receive cannot go on. */
record Polls(Session session) {
    Result answer(Call.Poll poll) throws IOException, InterruptedException {
        Membership member;
        List<Capture> open;
        synchronized (session.job) {
            member = session.member();
            open = List.copyOf(member.captures);
            member.messaging = true;
            boolean broken = poll.port() == Call.Port.BROKEN;
            if (broken) {
                member.brokenPeers.add(Math.min(poll.peer(), session.claim.ranks()));
            }
            session.job.changed();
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
            session.connection.port(member.port.descriptors());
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
}
