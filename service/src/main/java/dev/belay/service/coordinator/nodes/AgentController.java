package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.PlaneReport;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Hidden;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** Where agents report and get their orders. They only ever call out, so the coordinator needs no way to reach them. */
@Hidden
@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/agents/{node}")
class AgentController {
    private final Loop loop;
    private final Nodes nodes;

    AgentController(Loop loop, Nodes nodes) {
        this.loop = loop;
        this.nodes = nodes;
    }

    @PutMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void report(@PathVariable String node, @RequestBody NodeReport report) {
        Problems.validName("node", node);
        report.jobs().forEach(job -> Problems.validName("job", job.job()));
        loop.call(() -> {
            nodes.accept(node, report);
            return node;
        });
    }

    @PutMapping("/plane")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void show(@PathVariable String node, @RequestBody PlaneReport plane) {
        Node known = nodes.known(node);
        loop.execute(() -> known.inspected(plane));
    }

    @DeleteMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void leave(@PathVariable String node, @RequestParam String home) {
        loop.call(() -> {
            nodes.leave(node, home);
            return node;
        });
    }

    @GetMapping("/orders")
    ResponseEntity<Orders> orders(@PathVariable String node, @RequestParam long after) throws InterruptedException {
        Orders orders = nodes.known(node).mailbox.awaitOtherThan(after, Orders.POLL_WAIT);
        return orders == null ? ResponseEntity.noContent().build() : ResponseEntity.ok(orders);
    }
}
