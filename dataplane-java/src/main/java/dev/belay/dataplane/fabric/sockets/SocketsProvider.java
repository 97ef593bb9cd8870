package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricProvider;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Opens the sockets fabric, which every node can run. */
public final class SocketsProvider implements FabricProvider {
    @Override
    public FabricConfig.Kind kind() {
        return FabricConfig.Kind.SOCKETS;
    }

    @Override
    public @Nullable String absence(FabricConfig config) {
        return null;
    }

    @Override
    public Fabric open(FabricConfig config, String reason) throws IOException {
        return new SocketsFabric(config, reason);
    }
}
