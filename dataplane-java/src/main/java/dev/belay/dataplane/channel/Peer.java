package dev.belay.dataplane.channel;

import dev.belay.dataplane.stats.Meters;
import org.jspecify.annotations.Nullable;

/** One start of another agent, through all sessions with it. It costs little until it is spoken to. */
final class Peer {
    final String node;
    final Endpoint endpoint;
    final Meters meters;

    /** The number of the current session, or of the next if there is no channel. */
    int session;

    @Nullable
    Channel channel;

    /** Whether a path is being made. */
    boolean connecting;

    Peer(String node, Endpoint endpoint, Meters meters, int session) {
        this.node = node;
        this.endpoint = endpoint;
        this.meters = meters;
        this.session = session;
    }
}
