package dev.belay.service.agent.job;

import dev.belay.service.checkpoint.Round;
import dev.belay.service.cluster.JobReport;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers one rank's images, and holds the one that it is writing streams for. With the job's monitor held. */
final class Drafts {
    private final Session session;

    /** It begins at the clock, so that it rises across a restart of the agent. */
    private long next = ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());

    private @Nullable Draft pending;

    Drafts(Session session) {
        this.session = session;
    }

    /** An image without streams. */
    Draft begin() {
        Draft draft = new Draft(
                session.job, session.arena(), nextRound(), session.run().base());
        next++;
        return draft;
    }

    /** The image that the rank's streams go into. */
    Draft pending() {
        pending = pending == null ? begin() : pending;
        return pending;
    }

    /** Hands that image over. */
    Draft take() {
        Draft taken = pending();
        pending = null;
        return taken;
    }

    void drop() {
        if (pending != null) {
            take().close();
            session.slots().streamed(0);
        }
    }

    Stream<JobReport.Writer> writers() {
        boolean hasNext = session.isRunning() && session.dismissal() == null;
        return Stream.concat(
                Stream.ofNullable(pending).map(draft -> draft.identity),
                hasNext
                        ? Stream.of(new JobReport.Writer(
                                nextRound(), session.run().base().sequence()))
                        : Stream.empty());
    }

    private Round nextRound() {
        return new Round(session.member().id(), session.claim.rank(), next);
    }
}
