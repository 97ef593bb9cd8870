package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.PlaneReport;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A node as REST shows it. */
@Schema(name = "Node")
public record NodeView(
        String name,
        String domain,

        @Schema(allowableValues = {"up", "draining", "drained", "down"})
        String state,

        String fabric,
        String url,
        NodeReport.Pool pool,
        int ranks,

        @Schema(description = "Those that have ranks or images there")
        List<String> jobs,

        Instant lastSeen,

        @Schema(description = "Only for a single node, whose agent is asked for it") @Nullable
        PlaneReport dataPlane) {}
