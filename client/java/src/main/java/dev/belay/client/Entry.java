package dev.belay.client;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * One object of a checkpoint.
 *
 * @param mode the permission bits of a file, folder or link
 * @param modified the time of a file, folder or link
 */
public record Entry(String name, Kind kind, long bytes, int mode, Instant modified) {
    /** The size of a {@code belay_object_t}, whose fields are at the offsets below. */
    static final long SIZE = 32;

    private static final long NAME = 0;
    private static final long BYTES = 8;
    private static final long KIND = 16;
    private static final long MODE = 20;
    private static final long MODIFIED = 24;

    static Entry at(MemorySegment objects, long offset) {
        return new Entry(
                Library.text(objects.get(ADDRESS, offset + NAME)),
                Kind.of(objects.get(JAVA_INT, offset + KIND)),
                objects.get(JAVA_LONG, offset + BYTES),
                objects.get(JAVA_INT, offset + MODE),
                Instant.EPOCH.plusNanos(objects.get(JAVA_LONG, offset + MODIFIED)));
    }

    MemorySegment toStruct(Arena arena) {
        MemorySegment object = arena.allocate(SIZE, Long.BYTES);
        object.set(ADDRESS, NAME, Library.text(arena, name));
        object.set(JAVA_INT, KIND, kind.code);
        object.set(JAVA_INT, MODE, mode);
        try {
            object.set(JAVA_LONG, MODIFIED, ChronoUnit.NANOS.between(Instant.EPOCH, modified));
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    "The time of '" + name + "' is " + modified + ", and not in the years 1678 to 2261.", e);
        }
        return object;
    }
}
