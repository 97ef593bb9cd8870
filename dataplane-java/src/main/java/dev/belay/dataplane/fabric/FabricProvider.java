package dev.belay.dataplane.fabric;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** One kind of fabric. {@link Fabrics} finds it as a service, so that this package does not depend on those below it. */
public interface FabricProvider {
    FabricConfig.Kind kind();

    /** Why this node has nothing for this kind to run on; or null if it has, even if that will turn out unusable. */
    @Nullable
    String absence(FabricConfig config) throws IOException;

    /** Opens the fabric. The reason for choosing it ends its description. */
    Fabric open(FabricConfig config, String reason) throws IOException;
}
