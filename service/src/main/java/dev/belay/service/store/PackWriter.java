package dev.belay.service.store;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Origin;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes chunks, each once, into a few large packs, and then their map. For one thread at a time. */
public final class PackWriter implements AutoCloseable {
    static final long PACK_MAX_BYTES = 4L << 30;

    /** Large chunks begin at a multiple of this, so that they can be read past the page cache. */
    private static final int BLOCK_BYTES = 4096;

    private static final int ALIGNED_FROM = 64 << 10;

    private record Span(long offset, int bytes) {}

    private final Store store;
    private final Compression compression;
    private final String stem;
    private final Map<ChunkRef, Location> locations = new LinkedHashMap<>();
    private final List<String> written = new ArrayList<>();

    // The pack that is being written.
    private final Map<ChunkRef, Span> spans = new LinkedHashMap<>();
    private Store.@Nullable Upload pack;
    private long offset;

    public PackWriter(Store store, Compression compression, String job, Origin origin, long term) {
        this.store = store;
        this.compression = compression;
        this.stem = Keys.newPackStem(job, origin, term);
    }

    /** Whether the chunk has yet to be added or referred to. */
    public boolean lacks(ChunkRef chunk) {
        return !chunk.isZeros() && !locations.containsKey(chunk) && !spans.containsKey(chunk);
    }

    /** Has the map point to a copy that is in the store already. */
    public void refer(ChunkRef chunk, Location location) {
        locations.put(chunk, location);
    }

    /** Refers to the base's copy if the chunk is lacking and there is one. Returns whether it is still lacking. */
    public boolean lacksBeyond(Base base, ChunkRef chunk) throws IOException {
        Location found = lacks(chunk) ? base.find(chunk) : null;
        if (found != null) {
            refer(chunk, found);
        }
        return lacks(chunk);
    }

    /** Appends the chunk that begins this memory if it is lacking, and returns how many bytes that wrote. */
    public int add(ChunkRef chunk, MemorySegment memory) throws IOException {
        if (!lacks(chunk)) {
            return 0;
        }
        if (offset + BLOCK_BYTES + chunk.length() > PACK_MAX_BYTES) {
            commitPack();
        }
        if (pack == null) {
            pack = store.create(packKey());
        }
        try (Arena arena = Arena.ofConfined()) {
            ByteBuffer bytes =
                    compression.pack(memory.asSlice(0, chunk.length()), arena).asByteBuffer();
            int gap = bytes.remaining() < ALIGNED_FROM ? 0 : Math.floorMod(-offset, BLOCK_BYTES);
            if (gap > 0) {
                pack.append(ChunkRef.ZEROS.asSlice(0, gap).asByteBuffer());
                offset += gap;
            }
            Span span = new Span(offset, bytes.remaining());
            pack.append(bytes);
            spans.put(chunk, span);
            offset += span.bytes;
            return span.bytes;
        }
    }

    /** Makes all of it durable. */
    public Stored finish() throws IOException {
        commitPack();
        PackMap map = new PackMap(locations);
        store.put(stem + ".map", map.encode());
        List<String> borrowed = map.packs().stream()
                .map(Pack::key)
                .filter(key -> !written.contains(key))
                .distinct()
                .toList();
        return new Stored(stem + ".map", List.copyOf(written), borrowed);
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
        return stem + "." + (written.size() + 1) + ".pack";
    }

    private void commitPack() throws IOException {
        if (pack != null) {
            pack.commit();
            close();
            Pack done = new Pack(packKey(), offset, store.stamp(packKey()));
            spans.forEach((chunk, span) -> refer(chunk, new Location(done, span.offset, span.bytes)));
            written.add(done.key());
            spans.clear();
            offset = 0;
        }
    }
}
