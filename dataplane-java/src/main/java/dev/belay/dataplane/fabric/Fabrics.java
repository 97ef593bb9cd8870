package dev.belay.dataplane.fabric;

import dev.belay.dataplane.fabric.sockets.SocketsFabric;
import java.io.IOException;

/** Opens the fabric that a configuration asks for. */
public final class Fabrics {
    private Fabrics() {}

    public static Fabric open(FabricConfig config) throws IOException {
        if (config.kind() == FabricConfig.Kind.VERBS) {
            throw new IOException("This build has no verbs fabric");
        }
        return new SocketsFabric(config, "the only fabric in this build");
    }
}
