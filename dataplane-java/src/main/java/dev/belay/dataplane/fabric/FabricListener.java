package dev.belay.dataplane.fabric;

import java.lang.foreign.MemorySegment;

/** Takes what {@link Fabric#poll} finds, on the duty cycle. */
public interface FabricListener {
    /**
     * A datagram arrived. Anyone may have sent it: the fabric neither names nor checks the sender. The bytes may be
     * unaligned, and are valid only during the call.
     */
    void onDatagram(int rail, MemorySegment buffer, long offset, int length);

    /** A read ended, and nothing will write to its destination any more. */
    void onRead(long token, ReadStatus status);

    /** A local port went down or came back. Rails start up. A fault further away shows only as loss. */
    void onRail(int rail, boolean up);

    /** A {@link Fabric#drop} is complete: the path's reads have ended, and the peer can no longer read through it. */
    void onDropped(PeerPath path);
}
