package dev.belay.service.agent.checkup;

import dev.belay.dataplane.ChunkKey;
import dev.belay.dataplane.ChunkSource;
import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.Loan;
import dev.belay.dataplane.fabric.Region;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.Objects;
import java.util.Random;
import org.jspecify.annotations.Nullable;

/** A few known bytes that every agent lends beside its chunks, so that a peer can try a real read at any time. */
public final class Sample implements ChunkSource, Loan {
    /** No job's key is zero, as it has a UUID's version in it. */
    static final ChunkKey KEY = new ChunkKey(0, 0, 0);

    /** Several packets on any link. */
    static final int BYTES = 16 << 10;

    private final ChunkSource chunks;
    private volatile @Nullable Region region;

    public Sample(ChunkSource chunks) {
        this.chunks = chunks;
    }

    static MemorySegment content() {
        byte[] bytes = new byte[BYTES];
        new Random(BYTES).nextBytes(bytes);
        return MemorySegment.ofArray(bytes);
    }

    /** Its memory lasts as long as the process. */
    public void offerOn(DataPlane plane) throws IOException {
        region = plane.register(Arena.global().allocate(BYTES, BYTES).copyFrom(content()));
    }

    @Override
    public @Nullable Loan lend(ChunkKey key) {
        return key.equals(KEY) && region != null ? this : chunks.lend(key);
    }

    @Override
    public Region region() {
        return Objects.requireNonNull(region);
    }

    @Override
    public int length() {
        return BYTES;
    }

    @Override
    public void close() {}
}
