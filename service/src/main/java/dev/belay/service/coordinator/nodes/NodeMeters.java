package dev.belay.service.coordinator.nodes;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.Collection;
import java.util.List;

/** How many nodes are up, and which are down without having been drained. */
final class NodeMeters {
    private final Collection<Node> nodes;
    private final MultiGauge down;

    NodeMeters(Collection<Node> nodes, MeterRegistry meters) {
        this.nodes = nodes;
        this.down = MultiGauge.builder("belay.node.down")
                .description("1 for a node that has gone without a drain, for an hour or until it is back")
                .register(meters);
        for (boolean up : List.of(true, false)) {
            Gauge.builder(
                            "belay.nodes",
                            () -> nodes.stream().filter(node -> node.up == up).count())
                    .description("Nodes by whether their lease holds")
                    .tag("state", up ? "up" : "down")
                    .register(meters);
        }
    }

    void refresh() {
        down.register(nodes.stream()
                .filter(node -> !node.up && node.drain == null)
                .<MultiGauge.Row<?>>map(node -> MultiGauge.Row.of(Tags.of("node_name", node.name), 1))
                .toList());
    }
}
