package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.NodeReport;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;

/** A node as REST shows it. */
@Schema(name = "Node")
public record NodeView(
        String name,
        String domain,
        String state,
        String fabric,
        String url,
        NodeReport.Pool pool,
        int ranks,
        Instant lastSeen) {}
