package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.Arena;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.vc.Tally;
import dev.belay.service.agent.rank.Move;
import dev.belay.service.agent.tier.ImageWriter;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.JobReport;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One rank's part of one epoch. The rank waits only for its copy. A thread of the capture's own then hashes the chunks,
 * waits to hear which messages belong to the cut, and seals the image.
 */
final class Capture {
    private static final Duration STALL = Duration.ofSeconds(60);
    private static final Logger LOG = LoggerFactory.getLogger(Capture.class);

    final CutId cut;

    private final Session session;
    private final LocalJob job;
    private final Membership member;
    private final Arena arena;
    private final RegionLayout layout;
    private final long step;
    private final Duration timeout;
    private final CompletableFuture<Tally> marked;
    private final CompletableFuture<Map<Integer, Long>> owed = new CompletableFuture<>();

    private final AtomicInteger drained = new AtomicInteger();

    /** Complete when the rank has been sent its last copy. No copy may follow its result. */
    private final CountDownLatch rankFree = new CountDownLatch(1);

    // Guarded by the job's monitor.
    private @Nullable Thread worker;
    private @Nullable Tally tally;
    private ImageWriter.@Nullable Written written;
    private @Nullable String failure;
    private boolean closed;

    /** With the job's monitor held, and the rank in its safe point. Marks the cut in its VCs. */
    Capture(Session session, CutId cut, long step, RegionLayout layout) {
        this.session = session;
        this.job = session.job;
        this.member = session.member();
        this.arena = session.arena();
        this.cut = cut;
        this.step = step;
        this.layout = layout;
        this.timeout = session.run().timeout();
        this.marked = member.port.capture(cut.serial());
        member.began(this);
        job.add(this);
    }

    private interface Work {
        void run(ImageWriter writer) throws IOException, InterruptedException, ExecutionException, TimeoutException;
    }

    int rank() {
        return session.claim.rank();
    }

    /** Returns when the rank may be given its result. A failure is the epoch's, not the rank's. */
    void take() throws InterruptedException {
        try {
            List<Slot> slots = job.tiers.tryTake(
                    arena, ChunkPool.Use.CAPTURE, layout.chunks().size());
            if (slots == null) {
                start(this::drain);
                awaitDrain();
            } else {
                job.tiers.pool().gate().enter(layout.bytes());
                CompletableFuture<?> copied = session.connection
                        .copyOut(layout.plan().moves(layout.chunks(), slots))
                        .whenComplete((_, _) -> job.tiers.pool().gate().leave());
                start(writer -> keep(writer, slots, copied));
            }
            marked.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (IOException | ExecutionException | TimeoutException e) {
            fail(describe(e));
        } finally {
            synchronized (rankFree) {
                rankFree.countDown();
            }
        }
    }

    /** Every rank has captured; these are the sources that had sent more than this rank had consumed. */
    void seal(Map<Integer, Long> sentBySource) {
        owed.complete(sentBySource);
    }

    /** With the job's monitor held, once the epoch is no longer open. */
    void close() {
        closed = true;
        stop();
        member.ended(this);
    }

    JobReport.Capture report() {
        return new JobReport.Capture(
                cut,
                rank(),
                step,
                tally,
                written == null ? null : written.image(),
                written == null ? null : written.stored(),
                failure);
    }

    /** Fails the epoch. The rank runs on. */
    void fail(String cause) {
        synchronized (job) {
            if (failure == null && !closed) {
                failure = cause;
                member.port.release(cut.serial());
                stop();
                job.changed();
            }
        }
    }

    /** A slow store slows the rank down. One that has stopped must not stop it too. */
    private void awaitDrain() throws InterruptedException {
        for (int seen = drained.get(); !rankFree.await(STALL.toSeconds(), TimeUnit.SECONDS); seen = drained.get()) {
            if (drained.get() == seen) {
                fail("the pool has no room for its state, and the store took none of it for " + STALL.toSeconds()
                        + " s");
                return;
            }
        }
    }

    private void stop() {
        rankFree.countDown();
        if (worker != null) {
            worker.interrupt();
        }
    }

    private void start(Work copy) {
        Thread thread = Thread.ofPlatform().name("belay-capture").daemon().start(() -> work(copy));
        synchronized (job) {
            worker = thread;
            if (closed || failure != null) {
                thread.interrupt();
            }
        }
    }

    private void work(Work copy) {
        try (ImageWriter writer = new ImageWriter(job.memory, cut, job.contact.term())) {
            copy.run(writer);
            writer.describe(layout.objects());
            writer.add(SavedObject.Kind.MESSAGES, "", messages());
            ImageWriter.Written image = writer.finish(rank(), step);
            synchronized (job) {
                written = image;
                job.changed();
            }
        } catch (IOException | InterruptedException | ExecutionException | TimeoutException | CompletionException e) {
            fail(describe(e));
        } catch (RuntimeException e) {
            LOG.error("Capturing {} failed", session, e);
            fail(e.toString());
        }
    }

    private void keep(ImageWriter writer, List<Slot> slots, CompletableFuture<?> copied)
            throws IOException, InterruptedException, ExecutionException, TimeoutException {
        try {
            // Not interruptible: a rank that is stopped in mid-copy would go on to write over the slots' next use.
            copied.join();
            job.tiers.pool().gate().await();
            reportCopied();
            writer.keep(slots, layout.bytes());
        } finally {
            slots.forEach(Slot::release);
        }
    }

    /** Passes the state through a few slots to the store, while the rank waits. */
    private void drain(ImageWriter writer)
            throws IOException, InterruptedException, ExecutionException, TimeoutException {
        int window = job.tiers.pool().reserve() / 2;
        List<Integer> chunks = layout.chunks();
        for (int first = 0; first < chunks.size(); first += window) {
            List<Integer> batch = chunks.subList(first, Math.min(chunks.size(), first + window));
            List<Slot> slots = job.tiers.take(arena, ChunkPool.Use.DRAIN, batch.size(), timeout);
            try {
                copyOut(layout.plan().moves(batch, slots), first + window >= chunks.size())
                        .join();
                writer.drain(slots, layout.bytes() - (long) first * ChunkRef.MAX_LENGTH);
                drained.addAndGet(batch.size());
            } finally {
                slots.forEach(Slot::release);
            }
        }
        reportCopied();
    }

    private CompletableFuture<?> copyOut(List<Move> moves, boolean last) throws InterruptedIOException {
        synchronized (rankFree) {
            if (rankFree.getCount() == 0) {
                throw new InterruptedIOException("the rank has been let go");
            }
            CompletableFuture<?> copied = session.connection.copyOut(moves);
            if (last) {
                rankFree.countDown();
            }
            return copied;
        }
    }

    private void reportCopied() throws InterruptedException, ExecutionException, TimeoutException {
        Tally counts = marked.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        synchronized (job) {
            tally = counts;
            job.changed();
        }
    }

    private MemorySegment messages() throws IOException, InterruptedException, ExecutionException, TimeoutException {
        // The coordinator's deadline comes first, as it can name the rank that is missing.
        Map<Integer, Long> sentBySource = owed.get(2 * timeout.toNanos(), TimeUnit.NANOSECONDS);
        synchronized (job) {
            if (member.rejoined && (member.messaging || !sentBySource.isEmpty())) {
                throw new IOException("its messages were lost when its agent restarted");
            }
        }
        return sentBySource.isEmpty() && !marked.resultNow().backlog()
                ? MemorySegment.NULL
                : member.port.collect(cut.serial(), sentBySource).get(timeout.toNanos(), TimeUnit.NANOSECONDS);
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
