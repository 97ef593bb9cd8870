package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.Slot;
import dev.belay.service.agent.tier.ChunkStream;
import dev.belay.service.agent.tier.ImageReader;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;

/** Copies one image into a rank's regions, from offset 0 on, while later chunks are still on their way. */
final class RegionFiller {
    /** Enough to make a round trip to the rank cheap, and little enough to be in the cache still after its check. */
    private static final int BATCH_CHUNKS = 4;

    private static final int BATCHES_AHEAD = 2;

    /** The regions do not fit the checkpoint. Nothing has been written to them. */
    static final class MismatchException extends Exception {
        MismatchException(String message) {
            super(message);
        }
    }

    private final Session session;
    private final ImageReader reader;
    private final Map<Tier, Long> bytes = new EnumMap<>(Tier.class);
    private final Deque<CompletableFuture<?>> copying = new ArrayDeque<>();
    private final List<Integer> batchChunks = new ArrayList<>();
    private final List<Slot> batchSlots = new ArrayList<>();
    private final Map<String, SavedObject> unclaimed = new LinkedHashMap<>();

    RegionFiller(Session session, ImageReader reader) {
        this.session = session;
        this.reader = reader;
        objects(SavedObject.Kind.REGION).forEach(object -> unclaimed.put(object.name(), object));
    }

    /** Returns how many bytes came from each tier. */
    Map<Tier, Long> fill(RegionLayout regions) throws IOException, InterruptedException, MismatchException {
        List<SavedObject> saved = new ArrayList<>();
        for (SavedObject region : regions.objects()) {
            saved.add(match(region));
        }
        CopyPlan plan = new CopyPlan(saved);
        List<Integer> chunks = plan.chunks();
        try (ChunkStream stream =
                reader.stream(chunks.stream().map(reader.index().chunks()::get).toList())) {
            for (int chunk : chunks) {
                // Slots go to the rank before this thread waits, so that it never waits for its own.
                if (batchSlots.size() == BATCH_CHUNKS || !stream.isReady()) {
                    send(plan);
                }
                ChunkStream.Fetched next = stream.next();
                if (!batchSlots.isEmpty()
                        && !batchSlots.getFirst().arena().equals(next.slot().arena())) {
                    dispatch(plan);
                }
                batchChunks.add(chunk);
                batchSlots.add(next.slot());
                bytes.merge(next.tier(), (long) next.chunk().length(), Long::sum);
            }
            send(plan);
            awaitCopies(0);
        } finally {
            batchSlots.forEach(Slot::release);
        }
        bytes.forEach(session.job.tiers.meters()::restored);
        return bytes;
    }

    /** The names of saved regions that the rank has not protected. */
    Set<String> unclaimed() {
        return unclaimed.keySet();
    }

    /** The messages that were on their way to the rank. */
    MemorySegment messages() throws IOException, InterruptedException {
        Optional<SavedObject> saved = objects(SavedObject.Kind.MESSAGES).findFirst();
        if (saved.isEmpty()) {
            return MemorySegment.NULL;
        }
        MemorySegment messages = Arena.ofAuto().allocate(saved.get().size());
        reader.read(saved.get(), messages);
        return messages;
    }

    private Stream<SavedObject> objects(SavedObject.Kind kind) {
        return reader.index().objects().stream().filter(object -> object.kind() == kind);
    }

    private SavedObject match(SavedObject region) throws MismatchException {
        SavedObject saved = unclaimed.remove(region.name());
        if (saved == null) {
            throw new MismatchException("it has no region '" + region.name() + "'");
        } else if (saved.size() != region.size()) {
            throw new MismatchException("region '" + region.name() + "' was saved with " + saved.size()
                    + " bytes and is protected with " + region.size());
        }
        return saved;
    }

    private void send(CopyPlan plan) throws IOException, InterruptedException {
        dispatch(plan);
        awaitCopies(BATCHES_AHEAD);
    }

    private void dispatch(CopyPlan plan) {
        if (!batchSlots.isEmpty()) {
            List<Slot> slots = List.copyOf(batchSlots);
            copying.add(session.connection
                    .copyIn(slots.getFirst().arena(), plan.moves(batchChunks, slots))
                    .whenComplete((_, _) -> slots.forEach(Slot::release)));
            batchChunks.clear();
            batchSlots.clear();
        }
    }

    private void awaitCopies(int mayRemain) throws IOException, InterruptedException {
        while (copying.size() > mayRemain) {
            try {
                copying.remove().get();
            } catch (ExecutionException e) {
                throw new IOException(
                        Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
            }
        }
    }
}
