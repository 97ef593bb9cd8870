package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.FabricProvider;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens the verbs fabric on the ports that a {@link VerbsSurvey} chooses. */
public final class VerbsProvider implements FabricProvider {
    private static final Logger log = LoggerFactory.getLogger(VerbsProvider.class);

    @Override
    public FabricConfig.Kind kind() {
        return FabricConfig.Kind.VERBS;
    }

    @Override
    public @Nullable String absence(FabricConfig config) throws IOException {
        VerbsSurvey survey = VerbsSurvey.take(config);
        return survey.findsNothing() ? survey.toString() : null;
    }

    @Override
    public Fabric open(FabricConfig config, String reason) throws IOException {
        VerbsSurvey survey = VerbsSurvey.take(config);
        List<PortChoice> rails = survey.rails();
        survey.ports().stream()
                .filter(port -> port.verdict() == PortChoice.Verdict.UNUSABLE)
                .forEach(port -> log.warn("Leaving out {}", port));
        return new VerbsFabric(config, rails, reason);
    }
}
