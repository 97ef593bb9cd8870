package dev.belay.dataplane.fabric;

import dev.belay.dataplane.fabric.FabricConfig.Kind;
import java.io.IOException;
import java.util.ServiceLoader;

/** Opens the fabric that a configuration asks for. */
public final class Fabrics {
    private Fabrics() {}

    /**
     * Opens a fabric, whose {@link Fabric#description} says what was chosen. {@code AUTO} takes sockets only where no
     * RDMA port is active: a cluster that is silently slow is worse than one that does not start.
     */
    public static Fabric open(FabricConfig config) throws IOException {
        if (config.kind() != Kind.AUTO) {
            return provider(config.kind()).open(config, "as configured");
        }
        FabricProvider verbs = provider(Kind.VERBS);
        String absence = verbs.absence(config);
        return absence == null
                ? verbs.open(config, "an RDMA port is active")
                : provider(Kind.SOCKETS).open(config, absence);
    }

    private static FabricProvider provider(Kind kind) {
        for (FabricProvider provider : ServiceLoader.load(FabricProvider.class, Fabrics.class.getClassLoader())) {
            if (provider.kind() == kind) {
                return provider;
            }
        }
        throw new IllegalStateException("The data plane's jar lists no provider of " + kind);
    }
}
