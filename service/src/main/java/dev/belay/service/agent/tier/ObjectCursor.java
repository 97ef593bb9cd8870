package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.SavedObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Reads objects of an image as if they lay end to end. While each read goes on from the last, chunks are fetched ahead of
 * it, also across objects. For one thread.
 */
public final class ObjectCursor implements AutoCloseable {
    /** Takes the bytes that were asked for, in order. */
    public interface Sink {
        /** The chunk is the cursor's. {@code offset} counts from the start of the read. */
        void accept(Fetched chunk, int chunkOffset, long offset, int length) throws IOException, InterruptedException;
    }

    /** Bytes that are neighbours both in a chunk and end to end. */
    private record Run(int chunk, int chunkOffset, long start, int length) {
        long end() {
            return start + length;
        }
    }

    private final ImageReader reader;
    private final List<Run> runs = new ArrayList<>();
    private final List<ChunkRef> chunks;

    private @Nullable ChunkStream stream;

    /** The run that the stream gives next. */
    private int next;

    /** The chunk of the run before that. */
    private @Nullable Fetched current;

    public ObjectCursor(ImageReader reader, List<SavedObject> objects) {
        this.reader = reader;
        objects.forEach(object -> object.forEachPiece(this::append));
        chunks =
                runs.stream().map(run -> reader.index().chunks().get(run.chunk)).toList();
    }

    public long size() {
        return runs.isEmpty() ? 0 : runs.getLast().end();
    }

    public void read(long start, long bytes, Sink sink) throws IOException, InterruptedException {
        Objects.checkFromIndexSize(start, bytes, size());
        for (long at = start; at < start + bytes; ) {
            int index = runAt(at);
            Run run = runs.get(index);
            int length = (int) (Math.min(run.end(), start + bytes) - at);
            sink.accept(chunk(index), run.chunkOffset + (int) (at - run.start), at - start, length);
            at += length;
        }
    }

    /** Gives back the slots that it holds. It may still be read from. */
    @Override
    public void close() {
        releaseCurrent();
        if (stream != null) {
            stream.close();
            stream = null;
        }
    }

    private void append(SavedObject.Piece piece) {
        Run last = runs.isEmpty() ? null : runs.getLast();
        if (last != null && last.chunk == piece.chunk() && last.chunkOffset + last.length == piece.chunkOffset()) {
            runs.set(runs.size() - 1, new Run(last.chunk, last.chunkOffset, last.start, last.length + piece.length()));
        } else {
            runs.add(new Run(piece.chunk(), piece.chunkOffset(), size(), piece.length()));
        }
    }

    private int runAt(long position) {
        int found = Collections.binarySearch(runs, new Run(0, 0, position, 0), Comparator.comparingLong(Run::start));
        return found >= 0 ? found : -found - 2;
    }

    private Fetched chunk(int index) throws IOException, InterruptedException {
        if (current != null && index == next - 1) {
            return current;
        }
        releaseCurrent();
        if (stream == null || index != next) {
            close();
            stream = reader.stream(chunks.subList(index, chunks.size()));
            next = index;
        }

        current = stream.next();
        next++;
        return current;
    }

    private void releaseCurrent() {
        if (current != null) {
            current.release();
            current = null;
        }
    }
}
