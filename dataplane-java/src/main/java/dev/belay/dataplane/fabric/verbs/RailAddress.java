package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.FabricAddress;
import dev.belay.dataplane.verbs.Gid;
import java.net.InetAddress;

/**
 * Where one rail takes datagrams and handshakes.
 *
 * @param lid 0 on RoCE
 */
record RailAddress(Gid gid, int lid, int mtuBytes, int datagramQueuePair, int handshakeQueuePair) {
    static final int FIELDS = 5;
    static final int MAX_MTU_BYTES = 4096;

    /** Queue pair numbers and packet sequence numbers have 24 bits. */
    static final int MAX_24_BITS = 0xFF_FFFF;

    static RailAddress parse(String[] fields) {
        return new RailAddress(
                Gid.of(InetAddress.ofLiteral(fields[0])),
                FabricAddress.field(fields[1], 0, 0xFFFF),
                Integer.highestOneBit(FabricAddress.field(fields[2], 256, MAX_MTU_BYTES)),
                FabricAddress.field(fields[3], 1, MAX_24_BITS),
                FabricAddress.field(fields[4], 1, MAX_24_BITS));
    }

    @Override
    public String toString() {
        return gid + "+" + lid + "+" + mtuBytes + "+" + datagramQueuePair + "+" + handshakeQueuePair;
    }
}
