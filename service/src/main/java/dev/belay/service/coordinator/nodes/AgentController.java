package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.PlaneReport;
import dev.belay.service.cluster.Wire;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.coordinator.Tenure;
import dev.belay.service.web.Problems;
import io.swagger.v3.oas.annotations.Hidden;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import org.springframework.context.annotation.Profile;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.core.JacksonException;

/** Where agents report and get their orders. They only ever call out, so the coordinator needs no way to reach them. */
@Hidden
@RestController
@Profile(Role.COORDINATOR)
@RequestMapping("/api/v1/agents/{node}")
class AgentController {
    private static final int BODY_MAX_BYTES = 64 << 20;

    private final Loop loop;
    private final Nodes nodes;
    private final String term;

    AgentController(Loop loop, Nodes nodes, Tenure tenure) {
        this.loop = loop;
        this.nodes = nodes;
        this.term = Long.toString(tenure.term());
    }

    @PutMapping
    void report(
            @PathVariable String node,
            @RequestParam long serial,
            HttpServletRequest request,
            HttpServletResponse response)
            throws IOException {
        Problems.validName("node", node);
        NodeReport report = read(request, NodeReport.class);
        report.jobs().forEach(job -> Problems.validName("job", job.job()));
        loop.run(() -> nodes.accept(node, serial, report));
        response.setHeader(Wire.TERM_HEADER, term);
        response.setStatus(HttpStatus.NO_CONTENT.value());
    }

    @PutMapping("/plane")
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void show(@PathVariable String node, HttpServletRequest request) throws IOException {
        Node known = nodes.known(node);
        PlaneReport plane = read(request, PlaneReport.class);
        loop.execute(() -> known.inspected(plane));
    }

    @DeleteMapping
    @ResponseStatus(HttpStatus.NO_CONTENT)
    void leave(@PathVariable String node, @RequestParam String home) {
        loop.run(() -> nodes.leave(node, home));
    }

    @GetMapping("/orders")
    void orders(@PathVariable String node, @RequestParam long after, HttpServletResponse response)
            throws InterruptedException, IOException {
        Orders orders = nodes.known(node).mailbox.awaitOtherThan(after, Orders.POLL_WAIT);
        if (orders == null) {
            response.setStatus(HttpStatus.NO_CONTENT.value());
            return;
        }
        byte[] body = Wire.MAPPER.writeValueAsBytes(orders);
        response.setContentType(MediaType.APPLICATION_JSON_VALUE);
        response.setContentLength(body.length);
        response.getOutputStream().write(body);
    }

    private static <T> T read(HttpServletRequest request, Class<T> type) throws IOException {
        String protocol = request.getHeader(Wire.PROTOCOL_HEADER);
        if (!Integer.toString(Wire.PROTOCOL).equals(protocol)) {
            throw Problems.badField(
                    Wire.PROTOCOL_HEADER,
                    "is " + protocol + ", and the coordinator speaks protocol " + Wire.PROTOCOL
                            + ": see the changelog for the releases that work together");
        }
        byte[] body = request.getInputStream().readNBytes(BODY_MAX_BYTES + 1);
        if (body.length > BODY_MAX_BYTES) {
            throw Problems.tooLarge(BODY_MAX_BYTES);
        }
        try {
            return Wire.MAPPER.readValue(body, type);
        } catch (JacksonException e) {
            throw Problems.badField("body", "cannot be read: " + e.getOriginalMessage());
        }
    }
}
