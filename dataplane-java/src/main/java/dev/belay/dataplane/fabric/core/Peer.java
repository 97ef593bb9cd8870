package dev.belay.dataplane.fabric.core;

import dev.belay.dataplane.fabric.PeerPath;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;

/** The part of a path that does not depend on the kind of fabric. */
public abstract class Peer implements PeerPath {
    final long id;
    final long key;

    /** By rail. Only the duty cycle writes it. */
    final AtomicReferenceArray<@Nullable ReadConnection> connections;

    /** The rail on which it waits for a connection, or -1. The duty cycle's own. */
    int awaitedRail = -1;

    private final int datagramBytes;
    private volatile boolean dropped;

    protected Peer(long id, long key, int rails, int datagramBytes) {
        this.id = id;
        this.key = key;
        this.datagramBytes = datagramBytes;
        connections = new AtomicReferenceArray<>(rails);
    }

    @Override
    public final int rails() {
        return connections.length();
    }

    @Override
    public final int datagramBytes() {
        return datagramBytes;
    }

    public final boolean isDropped() {
        return dropped;
    }

    /** True of two paths to one peer. */
    public final boolean isSameFabric(Peer other) {
        return id == other.id;
    }

    final void markDropped() {
        dropped = true;
    }

    final boolean hasConnections() {
        for (int rail = 0; rail < rails(); rail++) {
            if (connections.get(rail) != null) {
                return true;
            }
        }
        return false;
    }

    @Override
    public final String toString() {
        return "fabric " + Long.toHexString(id);
    }
}
