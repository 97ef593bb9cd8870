package dev.belay.dataplane.fabric;

/** The way to one peer, from {@link Fabric#connect}. */
public interface PeerPath {
    /** How many rails both ends have. They are numbered from 0. */
    int rails();

    /** The largest datagram that fits on every one of these rails. */
    int datagramBytes();
}
