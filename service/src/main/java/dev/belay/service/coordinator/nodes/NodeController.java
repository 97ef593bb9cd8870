package dev.belay.service.coordinator.nodes;

import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.web.Paging;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.media.Schema;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springdoc.core.annotations.ParameterObject;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/nodes")
@Tag(name = "Nodes")
class NodeController {
    private enum Ranks {
        STOP,
        KEEP
    }

    record DrainRequest(
            @Schema(
                    description =
                            "What becomes of jobs that have ranks on the node: saved and stopped, or left running",
                    allowableValues = {"stop", "keep"},
                    defaultValue = "stop")
            @Nullable
            String ranks) {}

    private final Loop loop;
    private final Nodes nodes;

    NodeController(Loop loop, Nodes nodes) {
        this.loop = loop;
        this.nodes = nodes;
    }

    @GetMapping
    @Operation(summary = "List the nodes")
    ResponseEntity<List<NodeView>> listNodes(@ParameterObject Paging paging) {
        return paging.answer(loop.call(() -> paging.take(nodes.viewsAfter(paging.afterName()))), NodeView::name);
    }

    @GetMapping("/{node}")
    @Operation(summary = "Show a node, with its windows, queues and VCs for each peer")
    NodeView getNode(@PathVariable String node) {
        return loop.call(() -> nodes.view(node)).join();
    }

    @PostMapping("/{node}/drain")
    @ResponseStatus(HttpStatus.ACCEPTED)
    @Operation(
            summary = "Empty a node",
            description = "Its images go to the store and to other nodes, and it takes no new ranks or replicas.")
    ResponseEntity<NodeView> drainNode(
            @PathVariable String node, @RequestBody(required = false) @Nullable DrainRequest request) {
        boolean stop = request == null
                || request.ranks == null
                || Problems.choice("ranks", request.ranks, List.of(Ranks.values())) == Ranks.STOP;
        NodeView view = loop.call(() -> nodes.drain(node, stop));
        return ResponseEntity.accepted()
                .location(URI.create("/api/v1/nodes/" + view.name()))
                .body(view);
    }

    @DeleteMapping("/{node}/drain")
    @Operation(summary = "Put a drained node back to work", description = "A restart of its agent does so too.")
    NodeView undrainNode(@PathVariable String node) {
        return loop.call(() -> nodes.drain(node, null));
    }
}
