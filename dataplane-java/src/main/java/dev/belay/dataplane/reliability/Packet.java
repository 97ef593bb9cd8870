package dev.belay.dataplane.reliability;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.cycle.Chain;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** The payload of one sequenced datagram, kept until it is acknowledged or delivered. */
public final class Packet {
    public final MemorySegment payload;

    /** Its place in a rail's extension send queue. */
    public final Chain.Node<Packet> railNode = new Chain.Node<>(this);

    public int length;

    final Chain.Node<Packet> node = new Chain.Node<>(this);
    int sequence;
    int transmission;
    int rail;
    long sentAt;
    boolean resent;

    @Nullable
    Wire wire;

    Packet(MemorySegment payload) {
        this.payload = payload;
    }

    public int sequence() {
        return sequence;
    }

    /** Counts every sending, first or repeated, so that an echo of it says which copy arrived. */
    public int transmission() {
        return transmission;
    }

    public Wire wire() {
        return requireNonNull(wire);
    }
}
