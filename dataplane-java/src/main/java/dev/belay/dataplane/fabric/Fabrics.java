package dev.belay.dataplane.fabric;

import dev.belay.dataplane.fabric.sockets.SocketsFabric;
import dev.belay.dataplane.fabric.verbs.PortChoice;
import dev.belay.dataplane.fabric.verbs.VerbsFabric;
import dev.belay.dataplane.fabric.verbs.VerbsSurvey;
import java.io.IOException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the fabric that a configuration asks for. */
public final class Fabrics {
    private static final Logger log = LoggerFactory.getLogger(Fabrics.class);

    private Fabrics() {}

    /**
     * Opens a fabric, whose {@link Fabric#description} says what was chosen. {@code AUTO} takes sockets only where no
     * RDMA port is active: a cluster that runs ten times slower without a word is worse than one that does not start.
     */
    public static Fabric open(FabricConfig config) throws IOException {
        if (config.kind() == FabricConfig.Kind.SOCKETS) {
            return new SocketsFabric(config, "as configured");
        }
        VerbsSurvey survey = VerbsSurvey.take(config);
        if (config.kind() == FabricConfig.Kind.AUTO && survey.findsNothing()) {
            return new SocketsFabric(config, survey.toString());
        }
        List<PortChoice> rails = survey.rails();
        survey.ports().stream()
                .filter(port -> port.verdict() == PortChoice.Verdict.UNUSABLE)
                .forEach(port -> log.warn("Leaving out {}", port));
        return new VerbsFabric(config, rails);
    }
}
