package dev.belay.service.agent;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.service.agent.checkup.Sample;
import dev.belay.service.agent.job.Contact;
import dev.belay.service.agent.tier.ChunkTable;
import dev.belay.service.agent.tier.HeldImages;
import dev.belay.service.agent.tier.TierMeters;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.agent.tier.Workers;
import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.cluster.Grant;
import dev.belay.service.cluster.Tokens;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.OwnToken;
import dev.belay.service.config.PoolSize;
import dev.belay.service.config.Role;
import dev.belay.service.config.StartFailure;
import dev.belay.service.store.WatchedStore;
import dev.belay.service.web.Credentials;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

@Configuration(proxyBeanMethods = false)
@Profile(Role.AGENT)
class AgentConfiguration {
    private static final Logger LOG = LoggerFactory.getLogger(AgentConfiguration.class);

    @Bean
    ChunkTable chunkTable() {
        return new ChunkTable();
    }

    @Bean
    Contact contact() {
        return new Contact();
    }

    /** An agent serves only its meters and its checkup: to the cluster's operators, and to whoever has its own token. */
    @Bean
    @Profile("!" + Role.COORDINATOR)
    Credentials credentials(Contact contact, OwnToken token) {
        String own = Tokens.hash(token.value());
        return hash ->
                hash.equals(own) ? Optional.of(new Grant("agent", Grant.Kind.ADMIN, "")) : contact.operator(hash);
    }

    @Bean
    Workers workers() {
        Workers workers = new Workers();
        workers.warmUp();
        return workers;
    }

    @Bean
    DataPlane dataPlane(BelayProperties properties, ChunkTable chunks) {
        try {
            Sample sample = new Sample(chunks);
            DataPlane plane = DataPlane.start(properties.fabricConfig(), properties.dataplane(), sample);
            sample.offerOn(plane);
            LOG.info("Fabric: {}", plane.describe());
            return plane;
        } catch (IOException | IllegalArgumentException e) {
            throw new StartFailure("cannot start the data plane: " + e.getMessage(), e);
        }
    }

    @Bean
    ChunkPool pool(BelayProperties properties, DataPlane plane) throws IOException {
        PoolSize size = PoolSize.of(
                properties, plane.fabric().equals("verbs") ? plane.stats().rails() : 0);
        if (!size.isPossible()) {
            throw new StartFailure(size.describeShortfall() + ". To cure that, " + PoolSize.CURE);
        } else if (size.bytes() < size.wanted()) {
            LOG.warn("The pool is smaller than usual: {}. To cure that, {}", size.describeShortfall(), PoolSize.CURE);
        }
        try {
            return ChunkPool.start(size.bytes(), plane::register);
        } catch (IllegalArgumentException e) {
            throw new StartFailure("--memory is wrong: " + e.getMessage(), e);
        }
    }

    @Bean
    Tiers tiers(
            BelayProperties properties,
            DataPlane plane,
            ChunkPool pool,
            ChunkTable chunks,
            Contact contact,
            WatchedStore store,
            Workers workers,
            MeterRegistry meters)
            throws IOException {
        String node = properties.node() != null
                ? properties.node()
                : Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
        try {
            JobNames.require("node name", node);
        } catch (IllegalArgumentException e) {
            throw new StartFailure(e.getMessage() + ". Set it with --node", e);
        }
        return new Tiers(
                node,
                plane,
                pool,
                chunks,
                new HeldImages(contact::changed),
                store,
                properties.compression(),
                new TierMeters(meters),
                workers);
    }

    @Bean
    HealthIndicator coordinatorHealthIndicator(Contact contact) {
        return () -> {
            String trouble = contact.trouble();
            return trouble == null
                    ? Health.up().build()
                    : Health.down().withDetail("cause", trouble).build();
        };
    }
}
