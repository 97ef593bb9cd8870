package dev.belay.service.store;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Envelope;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.NoSuchFileException;
import org.jspecify.annotations.Nullable;

/** Where a chunk is in the store. It is compressed if it takes fewer bytes there than it has. */
public record Location(Pack pack, long offset, int bytes) {
    /** Reads the chunk into the start of the memory, and checks it. */
    public void read(Store store, ChunkRef chunk, MemorySegment into) throws IOException {
        MemorySegment content = into.asSlice(0, chunk.length());
        boolean whole = true;
        try {
            if (bytes == chunk.length()) {
                store.read(pack.key(), offset, content.asByteBuffer());
            } else {
                try (Arena arena = Arena.ofConfined()) {
                    MemorySegment packed = arena.allocate(bytes);
                    store.read(pack.key(), offset, packed.asByteBuffer());
                    whole = Compression.unpack(packed, content);
                }
            }
        } catch (NoSuchFileException e) {
            throw new Envelope.DamagedException(pack.key() + " is missing");
        } catch (EOFException e) {
            throw new Envelope.DamagedException(pack.key() + " is cut short");
        }
        if (!whole || !chunk.matches(content)) {
            throw new Envelope.DamagedException(
                    "the chunk at byte " + offset + " of " + pack.key() + " fails its checksum");
        }
    }

    /** Reads the chunk back, only to see whether it is whole. */
    public boolean holds(Store store, ChunkRef chunk) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            read(store, chunk, arena.allocate(chunk.length()));
            return true;
        } catch (Envelope.DamagedException e) {
            return false;
        }
    }

    public boolean isAt(@Nullable Location other) {
        return other != null && offset == other.offset && pack.key().equals(other.pack.key());
    }
}
