package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.CopyGate;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.dataplane.vc.Tally;
import dev.belay.service.agent.tier.ImageWriter;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.JobReport;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One rank's part of one epoch. The rank waits only for its copy. A background thread then hashes the chunks, waits to
 * hear which messages belong to the cut, and seals the image.
 */
final class Capture {
    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);

    final CutId cut;

    private final Session session;
    private final LocalJob job;
    private final Membership member;
    private final SlotArena arena;
    private final RegionLayout layout;
    private final Draft draft;
    private final long step;
    private final JobReport.Calls calls;
    private final Duration timeout;
    private final boolean messaging;
    private final CompletableFuture<Tally> marked;
    private final CompletableFuture<Map<Integer, Long>> owed = new CompletableFuture<>();

    // Guarded by the job's monitor.
    private @Nullable Thread worker;
    private @Nullable Drain drain;
    private @Nullable Tally tally;
    private ImageWriter.@Nullable Written written;
    private @Nullable String failure;
    private boolean closed;

    /** With the job's monitor held, and the rank in its safe point. Marks the cut in its VCs. */
    Capture(Session session, CutId cut, long step, JobReport.Calls calls, RegionLayout layout, Draft draft) {
        this.calls = calls;
        this.draft = draft;
        this.session = session;
        this.job = session.job;
        this.member = session.member();
        this.arena = session.arena();
        this.cut = cut;
        this.step = step;
        this.layout = layout;
        this.timeout = session.run().timeout();
        this.messaging = member.messaging;
        this.marked = member.port.capture(cut.serial());
        member.began(this);
        job.add(this);
    }

    private interface Work {
        ImageWriter run() throws IOException, InterruptedException, ExecutionException, TimeoutException;
    }

    int rank() {
        return session.claim.rank();
    }

    /** Returns when the rank may be given its result. A failure is the epoch's, not the rank's. */
    void take() throws InterruptedException {
        try {
            if (draft.failure() != null) {
                throw new IOException(draft.failure());
            }
            List<Slot> slots = job.memory.tryTake(arena, ChunkPool.Use.CAPTURE, layout.chunks());
            if (slots == null) {
                drainToStore();
            } else {
                copyToMemory(slots);
            }
        } catch (IOException e) {
            draft.close();
            fail(describe(e));
        }
        if (messaging) {
            holdForMark();
        }
    }

    /** A rank must not touch its VCs until the cut is marked in them. */
    void holdForMark() throws InterruptedException {
        try {
            awaitMark();
        } catch (ExecutionException | TimeoutException e) {
            fail(describe(e));
        }
    }

    private Tally awaitMark() throws InterruptedException, ExecutionException, TimeoutException {
        return marked.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Every rank has captured; this is what each source had sent to this one, if it has any messages to save. */
    void seal(Map<Integer, Long> sentBySource) {
        owed.complete(sentBySource);
    }

    /** With the job's monitor held, once the epoch is no longer open. */
    void close() {
        closed = true;
        stop();
        member.ended(this);
    }

    JobReport.Writer writer() {
        return draft.identity;
    }

    JobReport.Capture report() {
        return new JobReport.Capture(
                cut,
                rank(),
                step,
                calls,
                tally,
                written == null ? null : written.image(),
                written == null ? null : written.stored(),
                failure);
    }

    private void copyToMemory(List<Slot> slots) {
        CopyGate gate = job.tiers.pool().gate();
        gate.enter(layout.bytes());
        CompletableFuture<?> copied = session.connection.copyOut(layout.moves(0, slots));
        // The slots are the rank's until its copy has ended, whatever becomes of the epoch meanwhile.
        var _ = copied.handle((_, _) -> gate)
                .thenAccept(CopyGate::leave)
                .thenCompose(_ -> job.muster(cut))
                .thenRunAsync(
                        () -> work(() -> {
                            try {
                                copied.join();
                                gate.await();
                                reportCopied();
                                ImageWriter writer = draft.seal(layout);
                                writer.keep(layout.filled(0, slots));
                                return writer;
                            } finally {
                                slots.forEach(Slot::release);
                            }
                        }),
                        job.tiers.workers().background());
    }

    private void drainToStore() throws InterruptedException {
        Drain started = new Drain(job.tiers, session.connection, arena, layout);
        synchronized (job) {
            if (isOver()) {
                draft.close();
                return;
            }
            drain = started;
        }
        job.tiers
                .workers()
                .background()
                .execute(() -> work(() -> {
                    ImageWriter writer = draft.seal(layout);
                    started.run(writer, timeout);
                    reportCopied();
                    return writer;
                }));
        if (!started.awaitRank()) {
            fail(Drain.STALLED);
        }
    }

    private void work(Work copy) {
        synchronized (job) {
            worker = Thread.currentThread();
            if (isOver()) {
                worker.interrupt();
            }
        }
        try (draft) {
            ImageWriter writer = copy.run();
            writer.add(SavedObject.Kind.MESSAGES, "", messages());
            ImageWriter.Written image = writer.finish(cut, step);
            synchronized (job) {
                written = image;
                job.changed();
            }
        } catch (IOException | InterruptedException | ExecutionException | TimeoutException | CompletionException e) {
            fail(describe(e));
        } catch (RuntimeException e) {
            LOG.error("Capturing {} failed", session, e);
            fail(e.toString());
        } finally {
            synchronized (job) {
                worker = null;
            }
        }
    }

    private void reportCopied() throws InterruptedException, ExecutionException, TimeoutException {
        Tally counts = awaitMark();
        synchronized (job) {
            tally = counts;
            job.changed();
        }
    }

    private MemorySegment messages() throws IOException, InterruptedException, ExecutionException, TimeoutException {
        // The coordinator's deadline comes first, as it can name the rank that is missing.
        Map<Integer, Long> sentBySource = owed.get(2 * timeout.toNanos(), TimeUnit.NANOSECONDS);
        if (member.rejoined && (messaging || !sentBySource.isEmpty())) {
            throw new IOException("its messages were lost when its agent restarted");
        }
        return sentBySource.isEmpty() && !marked.resultNow().backlog()
                ? MemorySegment.NULL
                : member.port.collect(cut.serial(), sentBySource).get(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Fails the epoch. The rank runs on. */
    private void fail(String cause) {
        synchronized (job) {
            if (!isOver()) {
                failure = cause;
                member.port.release(cut.serial());
                stop();
                job.changed();
            }
        }
    }

    private boolean isOver() {
        return closed || failure != null;
    }

    private void stop() {
        if (drain != null) {
            drain.letRankGo();
        }
        if (worker != null) {
            worker.interrupt();
        }
    }

    private static String describe(Throwable e) {
        if (e instanceof TimeoutException) {
            return "its agent's deadline passed";
        }
        boolean wrapped = e instanceof ExecutionException || e instanceof CompletionException;
        return wrapped && e.getCause() != null
                ? describe(e.getCause())
                : Objects.requireNonNullElse(e.getMessage(), e.toString());
    }
}
