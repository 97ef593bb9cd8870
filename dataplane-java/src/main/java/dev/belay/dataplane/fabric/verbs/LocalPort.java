package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.verbs.Device;
import dev.belay.dataplane.verbs.Gid;
import dev.belay.dataplane.verbs.Port;
import dev.belay.dataplane.verbs.QueuePair;
import dev.belay.dataplane.verbs.Route;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The port of a rail. Peers know its GID and LID, so those stay as they were chosen; the GID's index may move. */
final class LocalPort {
    final Device device;
    final Port port;
    final Gid gid;
    final int partitionKeyIndex;
    private final PortChoice choice;
    private final Gid.Type gidType;
    private final FabricConfig config;
    private volatile int gidIndex;

    LocalPort(Device device, PortChoice choice, FabricConfig config) {
        this.device = device;
        this.choice = choice;
        this.config = config;
        port = Objects.requireNonNull(choice.port());
        Gid.Entry entry = Objects.requireNonNull(choice.gid());
        gid = entry.gid();
        gidType = entry.type();
        gidIndex = entry.index();
        partitionKeyIndex = config.partitionKeyIndex();
    }

    int lid() {
        return port.ethernet() ? 0 : port.lid();
    }

    Route routeTo(RailAddress remote) throws IOException {
        if (port.ethernet() != (remote.lid() == 0)) {
            throw new IOException(choice.name() + " and " + remote.gid() + " are not both InfiniBand or both RoCE;"
                    + " name the devices in the same order on every node");
        }
        boolean global = port.ethernet()
                || port.globalRouteRequired()
                || gid.prefix() != remote.gid().prefix();
        return new Route(
                port.number(),
                remote.lid(),
                config.serviceLevel(),
                global,
                gidIndex,
                remote.gid(),
                config.trafficClass());
    }

    /** False if the route was made before the GID moved. */
    boolean isCurrent(Route route) {
        return route.sourceGidIndex() == gidIndex;
    }

    void restart(QueuePair datagrams) throws IOException {
        datagrams.restartDatagrams(port.number(), partitionKeyIndex);
    }

    /** Queries the port again. Returns why it cannot carry traffic now, or null if it can. */
    @Nullable
    String refresh() {
        Port now;
        try {
            now = device.port(port.number());
        } catch (IOException e) {
            return e.getMessage();
        }
        if (!now.active()) {
            return "the port is not active";
        }
        if (now.lid() != port.lid() || now.mtuBytes() < port.mtuBytes()) {
            return "its LID has changed or its MTU has shrunk; restart the agent, so that its peers learn that";
        }
        for (Gid.Entry entry : now.gids()) {
            if (entry.gid().equals(gid) && entry.type() == gidType) {
                gidIndex = entry.index();
                return null;
            }
        }
        return "it has lost the address " + gid;
    }

    @Override
    public String toString() {
        return choice.name();
    }
}
