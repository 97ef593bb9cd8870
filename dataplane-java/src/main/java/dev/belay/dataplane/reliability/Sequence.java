package dev.belay.dataplane.reliability;

/** Sequence numbers are 32 bits and wrap, so only their differences are ever compared. */
public final class Sequence {
    /** The most datagrams that a window spans, and so the bits of a selective acknowledgement. */
    public static final int SPAN = 256;

    public static final int BITMAP_WORDS = SPAN / Long.SIZE;

    /** Where sequences and transmissions start: just short of overflow, so that every session soon tests it. */
    public static final int FIRST = Integer.MAX_VALUE - 100;

    private Sequence() {}

    /** A sequence number's place in a window's array and bitmap. */
    static int slot(int sequence) {
        return sequence & (SPAN - 1);
    }

    static void flip(long[] bitmap, int slot) {
        bitmap[slot / Long.SIZE] ^= 1L << slot;
    }
}
