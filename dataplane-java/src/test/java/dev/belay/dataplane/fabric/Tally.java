package dev.belay.dataplane.fabric;

import java.lang.foreign.MemorySegment;

/** Counts datagrams and reads without allocating, and expects nothing to go wrong. */
final class Tally implements FabricListener {
    long events;

    @Override
    public void onDatagram(int rail, MemorySegment buffer, long offset, int length) {
        events++;
    }

    @Override
    public void onRead(long token, ReadStatus status) {
        if (status != ReadStatus.OK) {
            throw new AssertionError("Read " + token + " ended " + status);
        }
        events++;
    }

    @Override
    public void onRail(int rail, boolean up) {
        throw new AssertionError("Rail " + rail + " changed");
    }

    @Override
    public void onDropped(PeerPath path) {
        throw new AssertionError(path + " was dropped");
    }
}
