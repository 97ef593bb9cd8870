package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageIndex;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.PackWriter;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Builds one rank's image from its chunks, in order. The image stays in memory if all of it fits, and otherwise goes
 * to the store as it comes. For one thread.
 */
public final class ImageWriter implements AutoCloseable {
    /** {@code stored} is null for an image that is in memory. */
    public record Written(ImageRef image, @Nullable Stored stored) {}

    private final JobMemory memory;
    private final Tiers tiers;
    private final CutId cut;
    private final long term;
    private final List<ChunkRef> chunks = new ArrayList<>();
    private final List<SavedObject> objects = new ArrayList<>();
    private Pins pins;
    private @Nullable PackWriter pack;

    public ImageWriter(JobMemory memory, CutId cut, long term) {
        this.memory = memory;
        this.tiers = memory.tiers();
        this.cut = cut;
        this.term = term;
        this.pins = new Pins(memory);
    }

    /** Adds slots, all full but for the last, and holds them for as long as it needs to. */
    public void keep(List<Slot> slots, long bytes) throws IOException {
        chunks.addAll(pin(slots, bytes));
    }

    /** Adds slots as {@link #keep} does, but writes them to the store, so the caller can fill them again. */
    public void drain(List<Slot> slots, long bytes) throws IOException {
        for (int i = 0; i < slots.size(); i++) {
            chunks.add(store(slots.get(i).memory().asSlice(0, length(i, bytes))));
        }
    }

    /** Names objects that lie in the chunks added so far. */
    public void describe(List<SavedObject> more) {
        objects.addAll(more);
    }

    /** Adds an object of the agent's own. */
    public void add(SavedObject.Kind kind, String name, MemorySegment content) throws IOException {
        if (content.byteSize() > 0) {
            long start = (long) chunks.size() * ChunkRef.MAX_LENGTH;
            chunks.addAll(copy(content));
            objects.add(new SavedObject(kind, name, List.of(new SavedObject.Extent(start, content.byteSize()))));
        }
    }

    public Written finish(int rank, long step) throws IOException {
        ImageIndex index = new ImageIndex(objects, chunks);
        ImageRef image = new ImageRef(copy(MemorySegment.ofArray(index.encode())), index.bytes(), step);
        if (pack != null) {
            try {
                return new Written(image, pack.finish());
            } catch (IOException e) {
                throw storeFailure(e);
            }
        }
        tiers.held().hold(memory.job(), cut, rank, image, pins);
        tiers.meters().saved(Tier.MEMORY, image.bytes());
        pins = new Pins(memory);
        return new Written(image, null);
    }

    @Override
    public void close() throws IOException {
        pins.close();
        if (pack != null) {
            pack.close();
        }
    }

    public static int chunksFor(long bytes) {
        return Math.toIntExact(Math.ceilDiv(bytes, ChunkRef.MAX_LENGTH));
    }

    private List<ChunkRef> pin(List<Slot> slots, long bytes) throws IOException {
        ChunkRef[] named = new ChunkRef[slots.size()];
        tiers.workers().hash(slots.size(), i -> {
            named[i] = ChunkRef.of(slots.get(i).memory().asSlice(0, length(i, bytes)));
            pins.add(named[i], slots.get(i).retain());
        });
        return List.of(named);
    }

    private List<ChunkRef> copy(MemorySegment content) throws IOException {
        long bytes = content.byteSize();
        List<MemorySegment> parts = IntStream.range(0, chunksFor(bytes))
                .mapToObj(i -> content.asSlice((long) i * ChunkRef.MAX_LENGTH, length(i, bytes)))
                .toList();
        List<Slot> slots = pack == null ? tiers.tryTake(memory.arena(), ChunkPool.Use.CAPTURE, parts.size()) : null;
        if (slots == null) {
            movePinnedToStore();
            List<ChunkRef> named = new ArrayList<>();
            for (MemorySegment part : parts) {
                named.add(store(part));
            }
            return named;
        }
        try {
            for (int i = 0; i < parts.size(); i++) {
                slots.get(i).memory().copyFrom(parts.get(i));
            }
            return pin(slots, bytes);
        } finally {
            slots.forEach(Slot::release);
        }
    }

    private void movePinnedToStore() throws IOException {
        for (ChunkRef chunk : pins.chunks()) {
            Slot slot = memory.borrowSound(chunk);
            if (slot == null) {
                throw new IOException("a chunk was damaged in the memory of node " + tiers.node());
            }
            try {
                store(chunk, slot.memory());
            } finally {
                slot.release();
            }
        }
        pins.close();
    }

    private ChunkRef store(MemorySegment content) throws IOException {
        ChunkRef chunk = ChunkRef.of(content);
        store(chunk, content);
        return chunk;
    }

    private void store(ChunkRef chunk, MemorySegment content) throws IOException {
        if (pack == null) {
            pack = new PackWriter(tiers.store(), memory.job(), cut, term);
        }
        try {
            tiers.meters().saved(Tier.STORE, pack.add(chunk, content));
        } catch (IOException e) {
            throw storeFailure(e);
        }
    }

    private IOException storeFailure(IOException e) {
        return new IOException(
                "the state does not fit in the pool, and " + tiers.store().explain(e), e);
    }

    private static int length(int chunk, long bytes) {
        return (int) Math.min(ChunkRef.MAX_LENGTH, bytes - (long) chunk * ChunkRef.MAX_LENGTH);
    }
}
