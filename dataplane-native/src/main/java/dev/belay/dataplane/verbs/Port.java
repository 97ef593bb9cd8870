package dev.belay.dataplane.verbs;

import java.util.List;

/**
 * A port as it was when queried.
 *
 * @param ethernet RoCE rather than InfiniBand
 * @param globalRouteRequired an InfiniBand port, such as a virtual function, that must send a global route header
 */
public record Port(
        int number,
        boolean active,
        boolean ethernet,
        int mtuBytes,
        int lid,
        boolean globalRouteRequired,
        long maxMessageBytes,
        List<Gid.Entry> gids) {}
