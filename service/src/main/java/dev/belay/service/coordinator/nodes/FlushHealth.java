package dev.belay.service.coordinator.nodes;

import dev.belay.service.config.Role;
import java.util.Map;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** Whether the agents can write to the store. The coordinator writes little itself, and might not notice. */
@Component("flushesHealthIndicator")
@Profile(Role.COORDINATOR)
class FlushHealth implements HealthIndicator {
    private final Nodes nodes;

    FlushHealth(Nodes nodes) {
        this.nodes = nodes;
    }

    @Override
    public Health health() {
        Map<String, String> troubles = nodes.storeTroubles();
        return troubles.entrySet().stream()
                .findFirst()
                .map(first -> Health.down()
                        .withDetail("cause", "node " + first.getKey() + ": " + first.getValue())
                        .withDetail("nodes", troubles.size()))
                .orElseGet(Health::up)
                .build();
    }
}
