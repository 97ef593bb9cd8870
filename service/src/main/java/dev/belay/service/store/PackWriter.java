package dev.belay.service.store;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes chunks, each once, into a few large packs, and then their map. For one thread at a time. */
public final class PackWriter implements AutoCloseable {
    private static final long PACK_MAX_BYTES = 4L << 30;

    private final Store store;
    private final String stem;
    private final Map<ChunkRef, PackMap.Location> locations = new LinkedHashMap<>();
    private Store.@Nullable Upload pack;
    private int packs;
    private long offset;

    public PackWriter(Store store, String job, CutId cut, long term) {
        this.store = store;
        this.stem = Keys.newPackStem(job, cut, term);
    }

    public boolean has(ChunkRef chunk) {
        return locations.containsKey(chunk);
    }

    /** Appends the chunk that begins this memory, and returns how many bytes that wrote. */
    public int add(ChunkRef chunk, MemorySegment memory) throws IOException {
        if (has(chunk)) {
            return 0;
        }
        if (offset + chunk.length() > PACK_MAX_BYTES) {
            commitPack();
        }
        if (pack == null) {
            packs++;
            pack = store.create(packKey());
        }
        pack.append(memory.asSlice(0, chunk.length()).asByteBuffer());
        locations.put(chunk, new PackMap.Location(packKey(), offset));
        offset += chunk.length();
        return chunk.length();
    }

    /** Makes all of it durable. */
    public Stored finish() throws IOException {
        commitPack();
        PackMap map = new PackMap(locations);
        store.put(stem + ".map", map.encode());
        return new Stored(stem + ".map", map.packs());
    }

    /** Packs that are complete but in no manifest are left to the next collection. */
    @Override
    public void close() throws IOException {
        if (pack != null) {
            pack.close();
            pack = null;
        }
    }

    private String packKey() {
        return stem + "." + packs + ".pack";
    }

    private void commitPack() throws IOException {
        if (pack != null) {
            pack.commit();
            close();
            offset = 0;
        }
    }
}
