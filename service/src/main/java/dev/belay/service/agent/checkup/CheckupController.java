package dev.belay.service.agent.checkup;

import dev.belay.dataplane.DataPlane;
import dev.belay.service.agent.job.Contact;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.Role;
import io.swagger.v3.oas.annotations.Operation;
import io.swagger.v3.oas.annotations.tags.Tag;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.context.annotation.Profile;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** A checkup of a running agent, which alone knows its own limits and can read from its peers. */
@RestController
@Profile(Role.AGENT)
@Tag(name = "Nodes")
class CheckupController {
    private final BelayProperties properties;
    private final Tiers tiers;
    private final Contact contact;

    CheckupController(BelayProperties properties, Tiers tiers, Contact contact) {
        this.properties = properties;
        this.tiers = tiers;
        this.contact = contact;
    }

    @PostMapping("/api/v1/checkups")
    @Operation(summary = "Examine this node", description = "Served by each agent, at the url of its node.")
    synchronized List<Finding> checkUp() throws IOException, InterruptedException {
        DataPlane plane = tiers.plane();
        List<Finding> findings = new ArrayList<>(new MachineCheck(properties)
                .with(plane.fabric(), plane.describe(), plane.stats().rails()));
        findings.add(new StoreCheck(tiers.store()).run(true));
        String trouble = contact.trouble();
        findings.add(
                trouble == null
                        ? Finding.ok("coordinator", "it takes the reports of node " + tiers.node())
                        : Finding.problem(
                                "coordinator",
                                trouble,
                                "check that it runs, and this agent's --coordinator and BELAY_TOKEN"));
        findings.addAll(new PeerCheck(plane).run(contact.peers()));
        return findings;
    }
}
