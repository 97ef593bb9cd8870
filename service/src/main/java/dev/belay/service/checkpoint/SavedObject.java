package dev.belay.service.checkpoint;

import java.util.List;
import java.util.function.Consumer;

/**
 * A named run of bytes in an image. Its extents, joined in order, are its content.
 *
 * @param mode of a file, folder or link: its permission bits
 * @param modified and its time, in nanoseconds since 1970
 */
public record SavedObject(Kind kind, String name, int mode, long modified, List<Extent> extents) {
    /** Stored by {@link #code}, which is also the number in {@code belay.h}. */
    public enum Kind {
        REGION(1),
        MESSAGES(2),
        STREAM(3),
        FILE(4),
        FOLDER(5),
        LINK(6);

        private static final List<Kind> ALL = List.of(values());

        public final int code;

        Kind(int code) {
            this.code = code;
        }

        public static Kind of(int code) {
            for (Kind kind : ALL) {
                if (kind.code == code) {
                    return kind;
                }
            }
            throw new IllegalArgumentException("unknown kind of object " + code);
        }

        /** Whether a rank writes it, where Belay copies the others. */
        public boolean isStreamed() {
            return this != REGION && this != MESSAGES;
        }

        boolean hasAttributes() {
            return isStreamed() && this != STREAM;
        }
    }

    /** Bytes of an image, in which chunk {@code n} begins at {@code n * ChunkRef.MAX_LENGTH}. */
    public record Extent(long start, long length) {}

    /** The part of an object that lies in one chunk. */
    public record Piece(int chunk, int chunkOffset, long objectOffset, int length) {}

    public SavedObject(Kind kind, String name, List<Extent> extents) {
        this(kind, name, 0, 0, extents);
    }

    public long size() {
        long size = 0;
        for (Extent extent : extents) {
            size += extent.length;
        }
        return size;
    }

    /** The same object in an image that has this many more chunks before its own. */
    public SavedObject after(int chunks) {
        long shift = (long) chunks * ChunkRef.MAX_LENGTH;
        return chunks == 0
                ? this
                : new SavedObject(
                        kind,
                        name,
                        mode,
                        modified,
                        extents.stream()
                                .map(extent -> new Extent(extent.start + shift, extent.length))
                                .toList());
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
