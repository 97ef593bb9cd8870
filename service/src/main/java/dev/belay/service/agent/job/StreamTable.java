package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.checkpoint.SavedObject.Extent;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Which of an image's chunks belong to which stream, from a rank's notes, none of which is trusted. */
final class StreamTable {
    private static final int MAX_STREAMS = 1_000_000;
    private static final int MAX_CHUNKS = 1 << 20;
    private static final long NAMES_MAX_LENGTH = 64 << 20;

    private final Map<Integer, List<Extent>> bodies = new HashMap<>();
    private final List<Extent> tails = new ArrayList<>();
    private final Map<String, Call.Closed> closed = new LinkedHashMap<>();
    private int chunks;
    private long namesLength;

    int chunks() {
        return chunks;
    }

    int streams() {
        return closed.size();
    }

    /** The image's next chunk. */
    void add(Call.Chunk chunk) throws IOException {
        if (chunks == MAX_CHUNKS) {
            throw new IOException("its streams have more than 1 TiB");
        }
        Extent extent = new Extent((long) chunks++ * ChunkRef.MAX_LENGTH, chunk.length());
        if (chunk.stream() == Call.Chunk.TAILS) {
            tails.add(extent);
        } else {
            append(bodies.computeIfAbsent(chunk.stream(), _ -> new ArrayList<>()), extent);
        }
    }

    void add(Call.Closed stream) throws IOException {
        String name = stream.object().name();
        namesLength += name.length();
        if (closed.size() == MAX_STREAMS || namesLength > NAMES_MAX_LENGTH) {
            throw new IOException("a rank may have " + MAX_STREAMS + " streams, with 64 MiB of names in all");
        } else if (closed.putIfAbsent(name, stream) != null) {
            throw new IOException("two streams are named '" + name + "'");
        }
    }

    /** Once all is written: the streams, in the order in which they were closed. */
    List<SavedObject> objects(RegionLayout beside) throws IOException {
        for (SavedObject region : beside.objects()) {
            if (closed.containsKey(region.name())) {
                throw new IOException("a stream and a region are both named '" + region.name() + "'");
            }
        }
        List<SavedObject> objects = new ArrayList<>();
        for (Call.Closed stream : closed.values()) {
            List<Extent> extents = Objects.requireNonNullElseGet(bodies.remove(stream.stream()), ArrayList::new);
            appendTail(extents, stream.tail());
            SavedObject object = stream.object();
            objects.add(new SavedObject(object.kind(), object.name(), object.mode(), object.modified(), extents));
        }
        return objects;
    }

    private void appendTail(List<Extent> extents, Extent tail) throws IOException {
        for (long at = tail.start(), end = at + tail.length(); at < end; ) {
            long number = at / ChunkRef.MAX_LENGTH;
            long offset = at % ChunkRef.MAX_LENGTH;
            long length = Math.min(end - at, ChunkRef.MAX_LENGTH - offset);
            if (number >= tails.size()
                    || offset + length > tails.get((int) number).length()) {
                throw new IOException("a stream ends in bytes that were never written");
            }
            append(extents, new Extent(tails.get((int) number).start() + offset, length));
            at += length;
        }
    }

    private static void append(List<Extent> extents, Extent next) {
        Extent last = extents.isEmpty() ? null : extents.getLast();
        if (last != null && last.start() + last.length() == next.start()) {
            extents.set(extents.size() - 1, new Extent(last.start(), last.length() + next.length()));
        } else {
            extents.add(next);
        }
    }
}
