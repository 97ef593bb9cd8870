package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import dev.belay.service.agent.tier.ImageReader;
import dev.belay.service.agent.tier.UnreadableException;
import dev.belay.service.cluster.RankReport.Outcome;
import dev.belay.service.cluster.RankReport.Phase;
import dev.belay.service.cluster.RankReport.Verification;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.RestorePlan.From;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One call of {@code belay_restore}: reads the epoch that the plan names until every rank has verified the same. */
final class Restore {
    private static final Duration PEER_RETRY = Duration.ofMillis(250);
    private static final int NAMES_SHOWN = 3;

    private final Session session;
    private final LocalJob job;
    private final RegionLayout regions;
    private MemorySegment messages = MemorySegment.NULL;
    private Set<String> unclaimed = Set.of();

    /** What this call has read into the regions, or failed to. */
    private @Nullable Verification attempt;

    private boolean heir;
    private long step;
    private boolean streams;
    private long peersFailingSince;

    Restore(Session session, RegionLayout regions) {
        this.session = session;
        this.job = session.job;
        this.regions = regions;
    }

    Result run() throws IOException, InterruptedException {
        synchronized (job) {
            // A rank that restores of its own accord rolls the job back.
            session.member().phase = session.member().started ? Phase.ROLLING_BACK : Phase.RESTORING;
            job.changed();
        }
        while (true) {
            From plan;
            synchronized (job) {
                if (!session.await(this::canMove, session.run().timeout().multipliedBy(2))) {
                    return fail(
                            Code.UNREACHABLE,
                            job.contact.isLost() ? job.contact.describeLoss() : "the other ranks took too long");
                }
                Result dismissal = session.dismissal();
                if (dismissal != null) {
                    return dismissal;
                }
                if (session.isBehind()) {
                    session.join();
                    session.member().phase = Phase.RESTORING;
                    attempt = null;
                    continue;
                }
                Result result = conclusion();
                if (result != null) {
                    return result;
                }
                plan = (From) session.run().restore();
                heir = session.isHeir();
                session.member().beginRead(plan.epoch());
            }
            try {
                read(plan);
            } catch (RegionFiller.MismatchException e) {
                synchronized (job) {
                    return mismatch(plan, String.valueOf(e.getMessage()));
                }
            }
        }
    }

    private boolean canMove() {
        if (session.dismissal() != null || session.isBehind()) {
            return true;
        }
        return session.member().phase != Phase.ROLLING_BACK
                && switch (session.run().restore()) {
                    case RestorePlan.Undecided _ -> false;
                    case RestorePlan.Fresh _, RestorePlan.Impossible _ -> true;
                    case From plan -> !hasTried(plan) || (plan.verified() && isWhole(plan));
                };
    }

    private boolean hasTried(From plan) {
        return attempt != null && attempt.epoch() == plan.epoch();
    }

    private boolean isWhole(From plan) {
        return attempt != null && hasTried(plan) && attempt.outcome() == Outcome.VERIFIED;
    }

    /** The call's result, or null if there is an epoch to read first. */
    private @Nullable Result conclusion() {
        return switch (session.run().restore()) {
            case RestorePlan.Impossible plan -> fail(plan.lost() ? Code.LOST : Code.UNREACHABLE, plan.cause());
            case From plan
            when plan.ranks() != session.claim.ranks() ->
                mismatch(
                        plan,
                        "it was saved by " + plan.ranks() + " ranks, and the job now has " + session.claim.ranks());
            case From plan when !isWhole(plan) -> null;
            case From plan -> succeed(messages, new Result(Code.OK, step, notice(plan)));
            case RestorePlan.Fresh _, RestorePlan.Undecided _ -> succeed(MemorySegment.NULL, Result.of(Code.FRESH));
        };
    }

    private void read(From plan) throws IOException, InterruptedException, RegionFiller.MismatchException {
        Verification outcome = null;
        boolean wanted;
        try {
            Source source = Objects.requireNonNull(plan.sources().get(session.claim.rank()));
            ImageReader reader = new ImageReader(job.memory, source);
            RegionFiller filler = new RegionFiller(session, reader);
            streams = reader.index().hasStreams();
            // A spare has nothing to fall back to.
            Map<Tier, Long> bytes = filler.fill(regions, !heir);
            messages = filler.messages();
            unclaimed = filler.unclaimed();
            step = source.image().step();
            outcome = new Verification(plan.epoch(), Outcome.VERIFIED, null, bytes);
        } catch (IOException e) {
            outcome = judge(plan, e);
        } catch (InterruptedException e) {
            // The plan has changed or the rank has gone; the caller's loop finds out which.
        } finally {
            synchronized (job) {
                wanted = session.member().endRead();
            }
        }
        synchronized (job) {
            attempt = wanted ? outcome : null;
            session.member().verification = attempt;
            job.changed();
            if (attempt == null) {
                session.await(() -> !plan.equals(session.run().restore()), PEER_RETRY);
            }
        }
    }

    /** Null means: try again. A holder that does not deliver is given its lease to do so before its copy counts as lost. */
    private @Nullable Verification judge(From plan, IOException failure) {
        UnreadableException.Why why = UnreadableException.why(failure);
        if (why == UnreadableException.Why.PEER_FAILED) {
            peersFailingSince = peersFailingSince == 0 ? System.nanoTime() : peersFailingSince;
            if (System.nanoTime() - peersFailingSince < job.contact.lease().toNanos()) {
                return null;
            }
        }
        Outcome outcome = why == UnreadableException.Why.STORE_UNREACHABLE ? Outcome.UNREACHABLE : Outcome.DAMAGED;
        peersFailingSince = 0;
        return new Verification(plan.epoch(), outcome, failure.getMessage(), Map.of());
    }

    private Result succeed(MemorySegment savedMessages, Result result) {
        session.member().start(savedMessages, session.legacy());
        session.member().streams = streams && result.code() == Code.OK;
        session.member().failedRestore = null;
        job.changed();
        return result;
    }

    private Result fail(Code code, String cause) {
        Result error = Result.error(code, "cannot restore " + session + ": " + cause);
        if (session.member().phase == Phase.RESTORING) {
            session.member().phase = Phase.ATTACHED;
            // A rank whose regions do not fit may read the checkpoint its own way, and go on.
            session.member().failedRestore = code == Code.MISMATCH ? null : error;
            job.changed();
        }
        return error;
    }

    private Result mismatch(From plan, String how) {
        return fail(Code.MISMATCH, "epoch " + plan.epoch() + " does not fit: " + how);
    }

    /** One rank says where the job resumes. Every rank says so if that is not where it should have. */
    private String notice(From plan) {
        List<String> parts = new ArrayList<>();
        if (session.claim.rank() == 0 || !plan.skipped().isEmpty()) {
            parts.add("job " + job.name() + " resumes from epoch " + plan.epoch() + ", step " + step);
            parts.addAll(plan.skipped());
        }
        if (!unclaimed.isEmpty()) {
            parts.add(session + " did not protect, and so did not restore, "
                    + unclaimed.stream().limit(NAMES_SHOWN).collect(Collectors.joining("', '", "'", "'"))
                    + (unclaimed.size() > NAMES_SHOWN ? " and " + (unclaimed.size() - NAMES_SHOWN) + " more" : ""));
        }
        return String.join("; ", parts);
    }
}
