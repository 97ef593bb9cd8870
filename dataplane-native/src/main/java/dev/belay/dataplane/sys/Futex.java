package dev.belay.dataplane.sys;

import java.lang.foreign.MemorySegment;
import java.util.Objects;

/** Sleeps and wakes on a 32-bit word of memory, which may be shared between processes. Nothing here allocates. */
public final class Futex {
    private Futex() {}

    /** Wakes all who wait on the word at the start of the segment. */
    public static void wake(MemorySegment word) {
        wake(word, 0);
    }

    /** Wakes all who wait on the word at this offset. */
    public static void wake(MemorySegment memory, long offset) {
        Syscalls.futexWake(address(memory, offset));
    }

    /**
     * Sleeps if the word at the start of the segment holds the expected value. It may return early, so check the word
     * again.
     *
     * @return false if the time ran out
     */
    public static boolean await(MemorySegment word, int expected, long timeoutNanos) {
        return Syscalls.futexWait(address(word, 0), expected, Math.max(0, timeoutNanos)) != -ErrnoException.ETIMEDOUT;
    }

    private static long address(MemorySegment memory, long offset) {
        long address = memory.address() + Objects.checkFromIndexSize(offset, Integer.BYTES, memory.byteSize());
        if (!memory.isNative() || address % Integer.BYTES != 0) {
            throw new IllegalArgumentException("A futex must be an aligned word of native memory");
        }
        return address;
    }
}
