package dev.belay.service.checkpoint;

import dev.belay.service.checkpoint.SavedObject.Extent;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * The objects of one rank's image and the chunks that hold them. It is kept in chunks itself, so it is checked, copied
 * and stored as the data is.
 */
public record ImageIndex(List<SavedObject> objects, List<ChunkRef> chunks) {
    private static final Envelope FORMAT = new Envelope("index", 1);

    public long bytes() {
        return objects.stream().mapToLong(SavedObject::size).sum();
    }

    /** The objects that the rank has named itself. */
    public List<SavedObject> visible() {
        return objects.stream()
                .filter(object -> object.kind() != SavedObject.Kind.MESSAGES)
                .toList();
    }

    public boolean hasStreams() {
        return objects.stream().anyMatch(object -> object.kind().isStreamed());
    }

    public byte[] encode() {
        Fields out = new Fields();
        out.room(4).putInt(chunks.size());
        chunks.forEach(chunk -> chunk.writeTo(out.room(ChunkRef.ENCODED_BYTES)));
        out.room(4).putInt(objects.size());
        for (SavedObject object : objects) {
            out.room(1).put((byte) object.kind().code);
            out.text(object.name());
            if (object.kind().hasAttributes()) {
                out.room(12).putInt(object.mode()).putLong(object.modified());
            }
            out.room(4).putInt(object.extents().size());
            object.extents()
                    .forEach(extent -> out.room(16).putLong(extent.start()).putLong(extent.length()));
        }
        return FORMAT.seal(out.toArray());
    }

    public static ImageIndex decode(byte[] sealed) throws IOException {
        return FORMAT.open(sealed, in -> {
            List<ChunkRef> chunks = Fields.list(in, ChunkRef::readFrom);
            return new ImageIndex(Fields.list(in, _ -> object(in, chunks)), chunks);
        });
    }

    private static SavedObject object(ByteBuffer in, List<ChunkRef> chunks) {
        SavedObject.Kind kind = SavedObject.Kind.of(in.get());
        return new SavedObject(
                kind,
                Fields.text(in),
                kind.hasAttributes() ? in.getInt() : 0,
                kind.hasAttributes() ? in.getLong() : 0,
                Fields.list(in, _ -> extent(in, chunks)));
    }

    /** Refuses an extent that reaches past a chunk's end: what lies there in a slot is no part of the image. */
    private static Extent extent(ByteBuffer in, List<ChunkRef> chunks) {
        Extent extent = new Extent(in.getLong(), in.getLong());
        long imageEnd = (long) chunks.size() * ChunkRef.MAX_LENGTH;
        if (extent.start() < 0 || extent.length() <= 0 || extent.length() > imageEnd - extent.start()) {
            throw new IllegalArgumentException("an extent lies outside the image");
        }
        new SavedObject(SavedObject.Kind.REGION, "", List.of(extent)).forEachPiece(piece -> {
            if (piece.chunkOffset() + piece.length() > chunks.get(piece.chunk()).length()) {
                throw new IllegalArgumentException("an extent reaches past the end of a chunk");
            }
        });
        return extent;
    }
}
