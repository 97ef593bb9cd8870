package dev.belay.dataplane.reliability;

/** What a send window needs from the rails beneath it. */
public interface Wire {
    /** The rail for the next datagram. */
    int nextRail();

    /** Sends the packet now, or queues it for a work request. */
    void transmit(Packet packet, int rail);

    /** Sends the packet unless the rail has no work request. */
    boolean tryTransmit(Packet packet, int rail);

    void delivered(int rail);

    void lost(int rail);
}
