package dev.belay.dataplane.channel;

import dev.belay.dataplane.cycle.Chain;

/**
 * Something with frames to send. It waits in a link's extension window and writes only when a datagram can leave, so
 * nothing is copied to wait, and whatever gathered in the meantime shares that datagram.
 */
public abstract class FrameSource {
    @SuppressWarnings("this-escape")
    final Chain.Node<FrameSource> node = new Chain.Node<>(this);

    /** Writes what it owes. Returns false if it ran out of room, and is then called again for a later datagram. */
    protected abstract boolean writeTo(FrameWriter out);

    /** Leaves the extension window. */
    protected final void unschedule() {
        node.unlink();
    }
}
