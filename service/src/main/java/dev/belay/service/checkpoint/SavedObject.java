package dev.belay.service.checkpoint;

import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A named run of bytes in an image. Its extents, joined in order, are its content. */
public record SavedObject(Kind kind, String name, List<Extent> extents) {
    /** Stored by {@link #code}. */
    public enum Kind {
        REGION(1),
        MESSAGES(2);

        final int code;

        Kind(int code) {
            this.code = code;
        }

        static Kind of(int code) {
            return Arrays.stream(values())
                    .filter(kind -> kind.code == code)
                    .findFirst()
                    .orElseThrow(() -> new IllegalArgumentException("unknown kind of object " + code));
        }
    }

    /** Bytes of an image, in which chunk {@code n} begins at {@code n * ChunkRef.MAX_LENGTH}. */
    public record Extent(long start, long length) {}

    /** The part of an object that lies in one chunk. */
    public record Piece(int chunk, int chunkOffset, long objectOffset, int length) {}

    public long size() {
        long size = 0;
        for (Extent extent : extents) {
            size += extent.length;
        }
        return size;
    }

    public void forEachPiece(Consumer<Piece> action) {
        long objectOffset = 0;
        for (Extent extent : extents) {
            for (long at = extent.start, end = at + extent.length; at < end; ) {
                int offset = (int) (at % ChunkRef.MAX_LENGTH);
                int length = (int) Math.min(end - at, ChunkRef.MAX_LENGTH - offset);
                action.accept(new Piece((int) (at / ChunkRef.MAX_LENGTH), offset, objectOffset, length));
                at += length;
                objectOffset += length;
            }
        }
    }
}
