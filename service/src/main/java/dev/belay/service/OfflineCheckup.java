package dev.belay.service;

import dev.belay.service.agent.checkup.Finding;
import dev.belay.service.agent.checkup.MachineCheck;
import dev.belay.service.agent.checkup.StoreCheck;
import dev.belay.service.checkpoint.Json;
import dev.belay.service.config.BelayProperties;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.context.properties.EnableConfigurationProperties;

/** What {@code belay doctor} runs where there is no agent: the server's settings, and nothing of the server. */
@EnableConfigurationProperties(BelayProperties.class)
class OfflineCheckup implements ApplicationRunner {
    private final BelayProperties properties;

    OfflineCheckup(BelayProperties properties) {
        this.properties = properties;
    }

    @Override
    public void run(ApplicationArguments arguments) throws IOException {
        List<Finding> findings = new ArrayList<>(new MachineCheck(properties).withoutAgent());
        findings.add(new StoreCheck(properties.openStore())
                .run(!properties.coordinator().isEmpty()));
        findings.add(new Finding(
                "peers", Finding.Verdict.NOTE, "not tried, as no agent answers here", "start one, and run this again"));
        System.out.println(Json.MAPPER.writeValueAsString(findings));
    }
}
