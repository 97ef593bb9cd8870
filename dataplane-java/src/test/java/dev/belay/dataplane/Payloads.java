package dev.belay.dataplane;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.SplittableRandom;

/** Bytes that follow from a number, so that a receiver can check every one. */
final class Payloads {
    static final int LONGEST_VIEW = 3 << 20;

    private static final int STARTS = 1 << 20;

    private static final class Noise {
        static final MemorySegment BYTES = Arena.global().allocateFrom(JAVA_BYTE, of(0, STARTS + LONGEST_VIEW));
    }

    private Payloads() {}

    static byte[] of(long seed, int length) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    /** Costs nothing to make: one of a million stretches of the same noise. The seed must be random already. */
    static MemorySegment view(long seed, int length) {
        return Noise.BYTES.asSlice(seed & (STARTS - 1), length);
    }
}
