package dev.belay.dataplane.reliability;

import dev.belay.dataplane.cycle.Chain;
import java.lang.foreign.Arena;
import java.util.ArrayDeque;
import org.jspecify.annotations.Nullable;

/** Packets that all peers share, made when first needed, so that an idle peer holds none. */
public final class PacketPool {
    private final Chain<Packet> free = new Chain<>();
    private final ArrayDeque<@Nullable Packet[]> freeSlots = new ArrayDeque<>();
    private final int payloadBytes;
    private final int limit;
    private int taken;

    public PacketPool(int payloadBytes, int limit) {
        this.payloadBytes = payloadBytes;
        this.limit = limit;
    }

    boolean hasRoom() {
        return taken < limit;
    }

    /** Does not check the limit: see {@link SendWindow#isOpen}. */
    Packet take() {
        taken++;
        Packet packet = free.poll();
        return packet != null ? packet : new Packet(Arena.ofAuto().allocate(payloadBytes, Long.BYTES));
    }

    /** A window's places for packets, all empty. */
    @Nullable
    Packet[] takeSlots() {
        return freeSlots.isEmpty() ? new Packet[Sequence.SPAN] : freeSlots.removeLast();
    }

    void giveSlots(@Nullable Packet[] empty) {
        freeSlots.add(empty);
    }

    void give(Packet packet) {
        taken--;
        packet.wire = null;
        packet.railNode.unlink();
        free.add(packet.node);
    }
}
