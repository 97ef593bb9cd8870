package dev.belay.service.store;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** How chunks are written to the store. Each is packed alone, so any can be read alone, and a store may hold both kinds. */
public enum Compression {
    NONE,
    ZSTD;

    /** Higher levels gain little on numbers, and are slower than most stores. */
    private static final int LEVEL = 1;

    /** The bytes to store: fewer than the content's, or the content itself. They last as long as the arena. */
    MemorySegment pack(MemorySegment content, Arena arena) {
        if (this == NONE) {
            return content;
        }
        MemorySegment plain = content.isNative()
                ? content
                : arena.allocate(content.byteSize()).copyFrom(content);
        MemorySegment packed = arena.allocate(Zstd.compressBound(plain.byteSize()));
        int bytes = Zstd.compress(packed.asByteBuffer(), plain.asByteBuffer(), LEVEL);
        // A small gain is not worth unpacking for at every restore.
        return bytes < content.byteSize() - content.byteSize() / 16 ? packed.asSlice(0, bytes) : content;
    }

    /** Both are native memory. Returns whether the bytes unpack to exactly the length of {@code into}. */
    static boolean unpack(MemorySegment packed, MemorySegment into) {
        try {
            return Zstd.decompress(into.asByteBuffer(), packed.asByteBuffer()) == into.byteSize();
        } catch (ZstdException damaged) {
            return false;
        }
    }
}
