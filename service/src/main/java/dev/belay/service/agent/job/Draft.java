package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Monitors;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.tier.Filled;
import dev.belay.service.agent.tier.ImageWriter;
import dev.belay.service.agent.tier.JobMemory;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.checkpoint.Round;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Run;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One image of a rank, from its first byte until it is sealed. The rank writes its streams into slots that it is lent.
 * They stay as they are until the capture, unless the pool runs out: from then on they drain to the store, and the rank
 * waits for that. It belongs to the thread that serves the rank, and then to the capture's.
 */
final class Draft implements AutoCloseable {
    /** Enough to make the round trip for them cheap. */
    private static final int MOST_LENT = 32;

    private static final Logger LOG = LoggerFactory.getLogger(Draft.class);

    final JobReport.Writer identity;

    private final Tiers tiers;
    private final JobMemory memory;
    private final SlotArena arena;
    private final ImageWriter writer;
    private final StreamTable table = new StreamTable();
    private final Deque<Slot> lent = new ArrayDeque<>();
    private final List<Filled> filled = new ArrayList<>();
    private boolean draining;
    private CompletableFuture<?> drained = CompletableFuture.completedFuture(true);

    /** Slots on their way to the store. Guarded by this. */
    private int queued;

    private volatile @Nullable String failure;

    Draft(LocalJob job, SlotArena arena, Round round, Run.Base base) {
        this.identity = new JobReport.Writer(round, base.sequence());
        this.tiers = job.tiers;
        this.memory = job.memory;
        this.arena = arena;
        String map = base.maps().get(round.rank());
        this.writer = new ImageWriter(job.memory, round, map == null ? List.of() : List.of(map), job.contact.term());
    }

    /** How many slots its streams have had. */
    int slots() {
        return table.chunks() + lent.size();
    }

    /** Why the image cannot be made; null if it can. */
    @Nullable
    String failure() {
        return failure;
    }

    /** Fails the epoch that this will be part of. The rank runs on. */
    void fail(String cause) {
        failure = Objects.requireNonNullElse(failure, cause);
    }

    /** The rank has given back all that it was lent. */
    void receive(List<Call.Note> notes) {
        try {
            for (Call.Note note : notes) {
                switch (note) {
                    case Call.Chunk chunk -> {
                        Slot slot = lent.poll();
                        if (slot == null) {
                            throw new IOException("it wrote to a slot that it was not lent");
                        }
                        filled.add(new Filled(slot, chunk.length()));
                        table.add(chunk);
                    }
                    case Call.Closed stream -> table.add(stream);
                    case Call.Fault(String cause) -> throw new IOException(cause);
                }
            }
        } catch (IOException e) {
            fail(String.valueOf(e.getMessage()));
        }
        releaseLent();
    }

    /** The rank says how many streams it has written. */
    void expect(int streams) {
        if (streams != table.streams()) {
            fail("its streams were lost: its agent was away, or it ran out of memory");
        }
    }

    /** Slots for the rank to fill next; none if the image has failed. */
    List<Slot> lend() throws InterruptedException {
        try {
            int count = Math.clamp(table.chunks(), 2, MOST_LENT);
            List<Slot> slots = failure != null || draining ? null : takeRoom(count);
            if (slots == null && failure == null) {
                slots = makeRoom(Math.min(count, tiers.pool().reserve()));
            }
            Optional.ofNullable(slots).ifPresent(lent::addAll);
        } catch (IOException e) {
            fail(String.valueOf(e.getMessage()));
        }
        if (failure != null) {
            releaseLent();
            releaseFilled();
        }
        return List.copyOf(lent);
    }

    /** Enters the streams, and gives the writer, for the rest of the image. */
    ImageWriter seal(RegionLayout regions) throws IOException, InterruptedException, ExecutionException {
        if (draining) {
            drainFilled();
            drained.get();
        }
        if (failure != null) {
            throw new IOException(failure);
        }
        writer.keep(filled);
        releaseFilled();
        table.objects(regions).forEach(writer::describe);
        regions.objects().forEach(region -> writer.describe(region.after(writer.chunkCount())));
        return writer;
    }

    /** Only once the rank has given up what it was lent, or is gone. Does not block. */
    @Override
    public void close() {
        fail("it was given up");
        releaseLent();
        releaseFilled();
        drained = drained.thenRunAsync(this::closeWriter, tiers.workers().background());
    }

    private @Nullable List<Slot> takeRoom(int count) throws IOException {
        int spare = arena.room(ChunkPool.Use.CAPTURE);
        return memory.tryTake(arena, ChunkPool.Use.CAPTURE, Math.clamp(spare, 1, count));
    }

    private List<Slot> makeRoom(int count) throws IOException, InterruptedException {
        draining = true;
        drainFilled();
        synchronized (this) {
            while (queued > count) {
                int before = queued;
                if (!Monitors.await(this, () -> queued < before, Drain.STALL)) {
                    throw new IOException(Drain.STALLED);
                }
            }
        }
        // A rank may sit on its slots for long, so it has the reserve for drains only when it must, and one at a time.
        List<Slot> slots = arena.tryTake(ChunkPool.Use.CAPTURE, count);
        return slots != null ? slots : tiers.take(arena, ChunkPool.Use.DRAIN, 1, Drain.STALL);
    }

    private void drainFilled() {
        List<Filled> batch = List.copyOf(filled);
        filled.clear();
        synchronized (this) {
            queued += batch.size();
        }
        drained = drained.thenRunAsync(
                () -> batch.forEach(this::drain), tiers.workers().background());
    }

    private void drain(Filled slot) {
        try {
            if (failure == null) {
                writer.drain(slot);
            }
        } catch (IOException | RuntimeException e) {
            fail(Objects.requireNonNullElse(e.getMessage(), e.toString()));
        } finally {
            slot.release();
            synchronized (this) {
                queued--;
                notifyAll();
            }
        }
    }

    private void releaseLent() {
        lent.forEach(Slot::release);
        lent.clear();
    }

    private void releaseFilled() {
        filled.forEach(Filled::release);
        filled.clear();
    }

    private void closeWriter() {
        try {
            writer.close();
        } catch (IOException e) {
            LOG.debug("An unfinished pack is left to the next collection", e);
        }
    }
}
