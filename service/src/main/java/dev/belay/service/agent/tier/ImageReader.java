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
        forEach(root.index(), fetched -> bytes.write(fetched.content().toArray(ValueLayout.JAVA_BYTE)));
        this.index = ImageIndex.decode(bytes.toByteArray());
    }

    /** The chunk is released once it returns. */
    public interface Visitor {
        void visit(Fetched chunk) throws IOException, InterruptedException;
    }

    public ImageIndex index() {
        return index;
    }

    ChunkStream stream(List<ChunkRef> chunks) {
        return new ChunkStream(memory, fetcher, chunks);
    }

    /** Copies a whole object into memory of its size. */
    public void read(SavedObject object, MemorySegment into) throws IOException, InterruptedException {
        try (ObjectCursor cursor = new ObjectCursor(this, List.of(object))) {
            cursor.read(
                    0,
                    cursor.size(),
                    (chunk, from, to, length) -> MemorySegment.copy(chunk.content(), from, into, to, length));
        }
    }

    public void forEach(List<ChunkRef> chunks, Visitor visitor) throws IOException, InterruptedException {
        try (ChunkStream stream = stream(chunks)) {
            while (stream.hasNext()) {
                Fetched next = stream.next();
                try {
                    visitor.visit(next);
                } finally {
                    next.release();
                }
            }
        }
    }

    /** Every chunk that a copy of the image needs, once. */
    List<ChunkRef> allChunks() {
        return Stream.concat(index.chunks().stream(), root.index().stream())
                .filter(chunk -> !chunk.isZeros())
                .distinct()
                .toList();
    }

    ChunkFetcher fetcher() {
        return fetcher;
    }
}
