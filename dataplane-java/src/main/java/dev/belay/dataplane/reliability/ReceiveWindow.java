package dev.belay.dataplane.reliability;

import dev.belay.dataplane.stats.Level;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** Puts one peer's datagrams back in order, whatever rails they took, and drops duplicates. */
public final class ReceiveWindow {
    public enum Outcome {
        /** The caller delivers it from the fabric's buffer, with no copy. */
        NEXT,
        /** Copied, until those before it have come. */
        HELD,
        DUPLICATE,
        NO_ROOM
    }

    /** Stands in while nothing is held, and is never written. */
    private static final @Nullable Packet[] NO_SLOTS = new Packet[Sequence.SPAN];

    private final PacketPool pool;
    private final Level depth;
    private final long[] held = new long[Sequence.BITMAP_WORDS];
    private @Nullable Packet[] slots = NO_SLOTS;
    private int count;
    private int expected = Sequence.FIRST;
    private int echo = Sequence.FIRST;
    private int echoBeforeGaps = Sequence.FIRST;

    public ReceiveWindow(PacketPool pool, Level depth) {
        this.pool = pool;
        this.depth = depth;
    }

    public Outcome accept(int sequence, int transmission, MemorySegment buffer, long offset, int length) {
        int ahead = sequence - expected;
        int slot = Sequence.slot(sequence);
        boolean duplicate = ahead < 0 || (ahead < Sequence.SPAN && slots[slot] != null);
        if (!duplicate && ahead != 0 && (ahead >= Sequence.SPAN || !pool.hasRoom())) {
            return Outcome.NO_ROOM;
        }
        if (count == 0) {
            echoBeforeGaps = echo;
        }
        if (transmission - echo > 0) {
            echo = transmission;
        }
        if (duplicate) {
            return Outcome.DUPLICATE;
        }
        if (ahead == 0) {
            expected++;
            return Outcome.NEXT;
        }
        Packet packet = pool.take();
        MemorySegment.copy(buffer, offset, packet.payload, 0, length);
        packet.length = length;
        if (count == 0) {
            slots = pool.takeSlots();
        }
        slots[slot] = packet;
        Sequence.flip(held, slot);
        count++;
        depth.add(1);
        return Outcome.HELD;
    }

    /** The held packet whose turn has come, if any. It is valid until the pool is next used. */
    public @Nullable Packet poll() {
        Packet packet = free(Sequence.slot(expected));
        if (packet != null) {
            expected++;
        }
        return packet;
    }

    /** Everything before this has been delivered. */
    public int expected() {
        return expected;
    }

    /** The newest transmission that has arrived. */
    public int echo() {
        return echo;
    }

    /** The echo to send without the bitmap. A newer one would make held datagrams look lost. */
    public int gaplessEcho() {
        return hasGaps() ? echoBeforeGaps : echo;
    }

    public boolean hasGaps() {
        return count > 0;
    }

    /** One word of the selective acknowledgement. */
    public long held(int word) {
        return held[word];
    }

    /** Gives every packet back. The window is not used again. */
    public void abandon() {
        for (int slot = 0; count > 0; slot++) {
            free(slot);
        }
    }

    private @Nullable Packet free(int slot) {
        Packet packet = slots[slot];
        if (packet != null) {
            slots[slot] = null;
            Sequence.flip(held, slot);
            if (--count == 0) {
                pool.giveSlots(slots);
                slots = NO_SLOTS;
            }
            depth.add(-1);
            pool.give(packet);
        }
        return packet;
    }
}
