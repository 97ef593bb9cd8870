package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.ImageIndex;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.cluster.Source;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** Reads one image from wherever its chunks are. Nothing that it returns is unchecked. */
public final class ImageReader {
    private final JobMemory memory;
    private final ChunkFetcher fetcher;
    private final ImageRef root;
    private final ImageIndex index;

    public ImageReader(JobMemory memory, Source source) throws IOException, InterruptedException {
        this.memory = memory;
        this.fetcher = new ChunkFetcher(memory, source);
        this.root = source.image();
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        forEach(root.index(), (chunk, content) -> bytes.write(content.toArray(ValueLayout.JAVA_BYTE)));
        this.index = ImageIndex.decode(bytes.toByteArray());
    }

    interface Visitor {
        void visit(ChunkRef chunk, MemorySegment content) throws IOException;
    }

    public ImageIndex index() {
        return index;
    }

    public ChunkStream stream(List<ChunkRef> chunks) {
        return new ChunkStream(memory, fetcher, chunks);
    }

    /** Copies a whole object into memory of its size. */
    public void read(SavedObject object, MemorySegment into) throws IOException, InterruptedException {
        List<SavedObject.Piece> pieces = new ArrayList<>();
        object.forEachPiece(pieces::add);
        Iterator<SavedObject.Piece> next = pieces.iterator();
        forEach(pieces.stream().map(piece -> index.chunks().get(piece.chunk())).toList(), (_, content) -> {
            SavedObject.Piece piece = next.next();
            MemorySegment.copy(content, piece.chunkOffset(), into, piece.objectOffset(), piece.length());
        });
    }

    /** Every chunk that a copy of the image needs, once. */
    List<ChunkRef> allChunks() {
        return Stream.concat(index.chunks().stream(), root.index().stream())
                .distinct()
                .toList();
    }

    ChunkFetcher fetcher() {
        return fetcher;
    }

    void forEach(List<ChunkRef> chunks, Visitor visitor) throws IOException, InterruptedException {
        try (ChunkStream stream = stream(chunks)) {
            while (stream.hasNext()) {
                ChunkStream.Fetched next = stream.next();
                try {
                    visitor.visit(
                            next.chunk(),
                            next.slot().memory().asSlice(0, next.chunk().length()));
                } finally {
                    next.slot().release();
                }
            }
        }
    }
}
