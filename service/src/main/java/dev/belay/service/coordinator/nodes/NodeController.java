package dev.belay.service.coordinator.nodes;

import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/nodes")
@Tag(name = "Nodes")
class NodeController {
    private final Loop loop;
    private final Nodes nodes;

    NodeController(Loop loop, Nodes nodes) {
        this.loop = loop;
        this.nodes = nodes;
    }

    @GetMapping
    @Operation(summary = "List the nodes")
    List<NodeView> listNodes() {
        return loop.call(nodes::views);
    }

    @GetMapping("/{node}")
    @Operation(summary = "Show a node, with its windows, queues and VCs for each peer")
    NodeView getNode(@PathVariable String node) {
        return loop.call(() -> nodes.view(node)).join();
    }
}
