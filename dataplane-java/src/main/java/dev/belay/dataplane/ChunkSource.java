package dev.belay.dataplane;

import org.jspecify.annotations.Nullable;

/** Where the chunks that peers pull come from. */
public interface ChunkSource {
    /** Null if the chunk is not here. It is called on a worker thread; it may take a lock, and must be quick. */
    @Nullable
    Loan lend(ChunkKey key);
}
