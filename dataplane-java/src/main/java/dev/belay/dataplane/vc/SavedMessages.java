package dev.belay.dataplane.vc;

import static dev.belay.dataplane.channel.LittleEndian.INT;
import static dev.belay.dataplane.channel.LittleEndian.LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * The stored form of the messages in flight to one rank. It is empty, or else, in little-endian and without padding:
 *
 * <pre>
 * "BLYM", version (32 bits), then for each source in rising order:
 *     its rank (32), the size of its records (64), and each record as a length (32) and that many bytes
 * </pre>
 */
final class SavedMessages {
    /** Where one source's records lie. */
    record Range(long at, long bytes) {}

    private static final int MAGIC = 'B' | 'L' << 8 | 'Y' << 16 | 'M' << 24;
    private static final int VERSION = 1;
    private static final int HEADER = 8;
    private static final int SOURCE_HEADER = 12;

    private SavedMessages() {}

    /** Joins each source's runs of records. */
    static MemorySegment join(SortedMap<Integer, List<MemorySegment>> runsBySource) {
        long total = runsBySource.values().stream()
                .mapToLong(runs -> SOURCE_HEADER + size(runs))
                .sum();
        if (total == 0) {
            return Arena.ofAuto().allocate(0);
        }
        MemorySegment saved = Arena.ofAuto().allocate(HEADER + total);
        saved.set(INT, 0, MAGIC);
        saved.set(INT, Integer.BYTES, VERSION);
        long at = HEADER;
        for (Map.Entry<Integer, List<MemorySegment>> source : runsBySource.entrySet()) {
            saved.set(INT, at, source.getKey());
            saved.set(LONG, at + Integer.BYTES, size(source.getValue()));
            at += SOURCE_HEADER;
            for (MemorySegment run : source.getValue()) {
                MemorySegment.copy(run, 0, saved, at, run.byteSize());
                at += run.byteSize();
            }
        }
        return saved;
    }

    /**
     * Checks every record, and finds each source's.
     *
     * @throws IllegalArgumentException if this is not what {@link #join} makes for a job of that many ranks
     */
    static Map<Integer, Range> index(MemorySegment saved, int ranks) {
        Map<Integer, Range> ranges = new TreeMap<>();
        long size = saved.byteSize();
        if (size == 0) {
            return ranges;
        }
        require(size >= HEADER && size <= PortMemory.SAVED_LIMIT && saved.get(INT, 0) == MAGIC, "have no header");
        int version = saved.get(INT, Integer.BYTES);
        require(version == VERSION, "are of version " + version + ", and this agent reads version " + VERSION);
        int last = -1;
        for (long at = HEADER; at < size; ) {
            require(size - at >= SOURCE_HEADER, "are cut short");
            int source = saved.get(INT, at);
            long bytes = saved.get(LONG, at + Integer.BYTES);
            at += SOURCE_HEADER;
            require(source > last && source < ranks, "name rank " + source + " out of place in a job of " + ranks);
            require(bytes > 0 && bytes <= size - at, "are cut short");
            ranges.put(source, new Range(at, bytes));
            last = source;
            for (long end = at + bytes; at < end; ) {
                long room = end - at - Integer.BYTES;
                int length = room < 0 ? -1 : saved.get(INT, at);
                require(length >= 0 && length <= Math.min(room, PortMemory.LANE_BYTES), "hold an impossible length");
                at += Integer.BYTES + (long) length;
            }
        }
        return ranges;
    }

    private static long size(List<MemorySegment> runs) {
        return runs.stream().mapToLong(MemorySegment::byteSize).sum();
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalArgumentException("The saved messages " + otherwise);
        }
    }
}
