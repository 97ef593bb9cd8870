package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageIndex;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Round;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.Base;
import dev.belay.service.store.PackWriter;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Builds one rank's image from its chunks, in order. The image stays in memory if all of it fits, and otherwise goes
 * to the store as it comes. For one thread at a time.
 */
public final class ImageWriter implements AutoCloseable {
    /** {@code stored} is null for an image that is in memory. */
    public record Written(ImageRef image, @Nullable Stored stored) {}

    private record Spill(PackWriter pack, Base base) {}

    private final JobMemory memory;
    private final Tiers tiers;
    private final Round round;
    private final List<String> baseMaps;
    private final long term;
    private final List<ChunkRef> chunks = new ArrayList<>();
    private final List<SavedObject> objects = new ArrayList<>();
    private Pins pins;
    private @Nullable Spill spill;

    public ImageWriter(JobMemory memory, Round round, List<String> baseMaps, long term) {
        this.memory = memory;
        this.tiers = memory.tiers();
        this.round = round;
        this.baseMaps = baseMaps;
        this.term = term;
        this.pins = new Pins(memory);
    }

    public int chunkCount() {
        return chunks.size();
    }

    /** Adds chunks, and holds their slots for as long as it needs to. */
    public void keep(List<Filled> slots) throws IOException {
        chunks.addAll(pin(slots));
    }

    /** Adds a chunk by writing it to the store, so the caller can fill its slot again. */
    public void drain(Filled slot) throws IOException {
        chunks.add(store(slot.content()));
    }

    /** Names an object that lies in the chunks added so far. */
    public void describe(SavedObject object) {
        objects.add(object);
    }

    /** Adds an object of the agent's own. */
    public void add(SavedObject.Kind kind, String name, MemorySegment content) throws IOException {
        if (content.byteSize() > 0) {
            describe(new SavedObject(kind, name, List.of(new SavedObject.Extent(0, content.byteSize())))
                    .after(chunks.size()));
            chunks.addAll(copy(content));
        }
    }

    public Written finish(CutId cut, long step) throws IOException {
        ImageIndex index = new ImageIndex(objects, chunks);
        ImageRef image = new ImageRef(copy(MemorySegment.ofArray(index.encode())), index.bytes(), step);
        if (spill != null) {
            try {
                return new Written(image, spill.pack.finish());
            } catch (IOException e) {
                throw storeFailure(e);
            }
        }
        tiers.held().hold(memory.job(), cut, round.rank(), image, pins);
        tiers.meters().saved(Tier.MEMORY, image.bytes());
        pins = new Pins(memory);
        return new Written(image, null);
    }

    @Override
    public void close() throws IOException {
        pins.close();
        if (spill != null) {
            spill.pack.close();
        }
    }

    public static int chunksFor(long bytes) {
        return Math.toIntExact(Math.ceilDiv(bytes, ChunkRef.MAX_LENGTH));
    }

    private List<ChunkRef> pin(List<Filled> slots) throws IOException {
        ChunkRef[] named = new ChunkRef[slots.size()];
        tiers.workers().hash(slots.size(), i -> {
            named[i] = ChunkRef.of(slots.get(i).content());
            if (!named[i].isZeros()) {
                pins.add(named[i], slots.get(i).slot().retain());
            }
        });
        return List.of(named);
    }

    private List<ChunkRef> copy(MemorySegment content) throws IOException {
        List<MemorySegment> parts = new ArrayList<>();
        for (long at = 0; at < content.byteSize(); at += ChunkRef.MAX_LENGTH) {
            parts.add(content.asSlice(at, Math.min(ChunkRef.MAX_LENGTH, content.byteSize() - at)));
        }
        List<Slot> slots = spill == null ? memory.tryTake(memory.arena(), ChunkPool.Use.CAPTURE, parts.size()) : null;
        if (slots == null) {
            movePinnedToStore();
            List<ChunkRef> named = new ArrayList<>();
            for (MemorySegment part : parts) {
                named.add(store(part));
            }
            return named;
        }
        try {
            List<Filled> filled = new ArrayList<>();
            for (int i = 0; i < parts.size(); i++) {
                slots.get(i).memory().copyFrom(parts.get(i));
                filled.add(new Filled(slots.get(i), (int) parts.get(i).byteSize()));
            }
            return pin(filled);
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
        try {
            if (spill == null) {
                spill = new Spill(memory.packWriter(round, term), memory.base(baseMaps, null));
            }
            if (spill.pack.lacksBeyond(spill.base, chunk)) {
                tiers.meters().saved(Tier.STORE, spill.pack.add(chunk, content));
            }
        } catch (IOException e) {
            throw storeFailure(e);
        }
    }

    private IOException storeFailure(IOException e) {
        return new IOException(
                "the state does not fit in the pool, and " + tiers.store().explain(e), e);
    }
}
