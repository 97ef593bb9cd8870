package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.Move;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.Result;
import dev.belay.service.agent.rank.Result.Code;
import dev.belay.service.agent.tier.ImageReader;
import dev.belay.service.agent.tier.ObjectCursor;
import dev.belay.service.agent.tier.UnreadableException;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.ViewPlan;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One process's reading of a checkpoint, outside a restore. The coordinator keeps the epoch for as long as it is open. */
final class View implements AutoCloseable {
    private static final Duration PLAN_PATIENCE = Duration.ofMinutes(10);
    private static final Duration PEER_RETRY = Duration.ofMillis(250);

    /** A rank's place in its job, which decides what its current checkpoint is. */
    record Standpoint(@Nullable Long incarnation, @Nullable CutId after) {
        static final Standpoint OUTSIDE = new Standpoint(null, null);
    }

    private record Image(Source source, ImageReader reader, ObjectCursor cursor) {
        long tag() {
            return source.image().index().getFirst().high();
        }
    }

    private interface Work {
        Result run(ViewPlan.Open plan, Image image) throws IOException, InterruptedException;
    }

    private final LocalJob job;
    private final RankConnection connection;
    private final String tokenHash;

    // Guarded by the job's monitor.
    private JobReport.@Nullable View wish;
    private @Nullable ViewPlan plan;

    // The calling thread's own.
    private @Nullable Image image;
    private boolean fetching;

    View(LocalJob job, RankConnection connection, String tokenHash) {
        this.job = job;
        this.connection = connection;
        this.tokenHash = tokenHash;
    }

    Result list(Call.Listing call, Standpoint standpoint) throws IOException, InterruptedException {
        ViewPlan answer = aim(call.epoch(), call.rank(), standpoint);
        if (call.rank() < 0 && answer instanceof ViewPlan.Open open) {
            connection.listing(open, 0, List.of());
            return Result.OK;
        }
        return attempt(answer, (open, its) -> {
            connection.listing(open, its.tag(), its.reader.index().visible());
            return Result.OK;
        });
    }

    Result read(Call.Read call, Standpoint standpoint) throws InterruptedException {
        return attempt(aim(call.epoch(), call.rank(), standpoint), (open, its) -> {
            if (its.tag() != call.tag() || call.bytes() > its.cursor.size() - call.start()) {
                return Result.error(Code.NOT_FOUND, describe(open) + " is not the one that was listed");
            }
            fetching = true;
            try (Delivery delivery = new Delivery(connection)) {
                its.cursor.read(call.start(), call.bytes(), (chunk, from, to, length) -> {
                    delivery.add(chunk, List.of(new Move(0, to, from, length)));
                    job.tiers.meters().restored(chunk.tier(), chunk.slot() == null ? 0 : length);
                });
                delivery.finish();
            }
            return Result.OK;
        });
    }

    /** Whether the image that it has open has streams. */
    boolean hasStreams() {
        return image != null && image.reader.index().hasStreams();
    }

    /** Whether it may hold slots, with chunks that it has fetched ahead. */
    boolean isFetching() {
        return fetching;
    }

    /** Gives those slots back, for other readers. */
    void rest() {
        fetching = false;
        if (image != null) {
            image.cursor.close();
        }
    }

    /** Lets the epoch go. The next call begins anew. */
    @Override
    public void close() {
        shut();
        synchronized (job) {
            if (wish != null) {
                wish = null;
                plan = null;
                job.contact.changed();
            }
        }
    }

    /** With the job's monitor held. */
    JobReport.@Nullable View report() {
        return wish;
    }

    /** With the job's monitor held. */
    void hear(Map<Long, ViewPlan> plans) {
        ViewPlan heard = wish == null ? null : plans.get(wish.id());
        if (wish != null && heard instanceof ViewPlan.Open open && open.rank() == wish.rank()) {
            plan = open;
            wish = new JobReport.View(
                    wish.id(), tokenHash, wish.incarnation(), wish.after(), open.epoch(), open.rank());
        } else if (heard instanceof ViewPlan.Closed) {
            plan = heard;
        }
    }

    private ViewPlan aim(long epoch, int rank, Standpoint standpoint) throws InterruptedException {
        synchronized (job) {
            boolean sameEpoch = wish != null && wish.epoch() == epoch && plan instanceof ViewPlan.Open;
            if (wish == null || !sameEpoch || wish.rank() != rank) {
                long id = wish != null && sameEpoch
                        ? wish.id()
                        : ThreadLocalRandom.current().nextLong();
                wish = new JobReport.View(id, tokenHash, standpoint.incarnation, standpoint.after, epoch, rank);
                plan = null;
                shut();
                job.contact.changed();
                job.await(() -> plan != null || job.contact.isHopeless(), PLAN_PATIENCE);
            }
            String silence =
                    job.contact.isHopeless() ? job.contact.describeLoss() : "its checkpoint was not complete in time";
            return plan != null ? plan : new ViewPlan.Closed(ViewPlan.Why.UNREACHABLE, silence);
        }
    }

    /** A holder that does not deliver is given its lease to do so, and the coordinator to name another source. */
    private Result attempt(ViewPlan first, Work work) throws InterruptedException {
        long deadline = System.nanoTime() + job.contact.lease().toNanos();
        ViewPlan next = first;
        while (next instanceof ViewPlan.Open open) {
            Source source = open.source();
            if (source == null) {
                return Result.error(
                        Code.NOT_FOUND,
                        describe(open) + " was saved by " + open.ranks() + " ranks, so it has no rank " + open.rank());
            }
            try {
                return work.run(open, open(source));
            } catch (IOException e) {
                Source tried = image == null ? source : image.source;
                shut();
                UnreadableException.Why why = UnreadableException.why(e);
                boolean patient = why == UnreadableException.Why.PEER_FAILED && deadline - System.nanoTime() > 0;
                synchronized (job) {
                    job.await(() -> !open.equals(plan), patient ? PEER_RETRY : Duration.ZERO);
                    next = Objects.requireNonNull(plan);
                }
                if (!patient && next instanceof ViewPlan.Open now && tried.equals(now.source())) {
                    return Result.error(
                            why == UnreadableException.Why.STORE_UNREACHABLE ? Code.UNREACHABLE : Code.LOST,
                            "cannot read rank " + open.rank() + " of " + describe(open) + ": " + e.getMessage());
                }
            }
        }
        return refusal((ViewPlan.Closed) next);
    }

    private Result refusal(ViewPlan.Closed closed) {
        close();
        Code code = Code.valueOf(closed.why().name());
        return code == Code.FRESH
                ? Result.of(code)
                : Result.error(code, "cannot read job " + job.name() + ": " + closed.cause());
    }

    private Image open(Source source) throws IOException, InterruptedException {
        if (image == null) {
            ImageReader reader = new ImageReader(job.memory, source);
            image = new Image(
                    source, reader, new ObjectCursor(reader, reader.index().visible()));
        }
        return image;
    }

    private void shut() {
        rest();
        image = null;
    }

    private String describe(ViewPlan.Open open) {
        return "epoch " + open.epoch() + " of job " + job.name();
    }
}
