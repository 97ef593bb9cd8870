package dev.belay.service.agent;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.service.agent.job.Contact;
import dev.belay.service.agent.tier.ChunkTable;
import dev.belay.service.agent.tier.HeldImages;
import dev.belay.service.agent.tier.TierMeters;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.agent.tier.Workers;
import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.Role;
import dev.belay.service.config.StartFailure;
import dev.belay.service.store.DirectoryStore;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.util.unit.DataSize;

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

    @Bean
    Workers workers() {
        Workers workers = new Workers();
        workers.warmUp();
        return workers;
    }

    @Bean
    DataPlane dataPlane(BelayProperties properties, ChunkTable chunks) {
        InetAddress address = properties.address();
        try {
            FabricConfig fabric = FabricConfig.defaults()
                    .withKind(properties.fabric())
                    .withSockets(List.of(Objects.requireNonNullElse(address, InetAddress.getLoopbackAddress())), 0)
                    .withVerbs(properties.devices(), properties.gidAddresses());
            DataPlane plane = DataPlane.start(fabric, properties.dataplane(), chunks);
            LOG.info("Fabric: {}", plane.describe());
            return plane;
        } catch (IOException | IllegalArgumentException e) {
            throw new StartFailure("cannot start the data plane: " + e.getMessage(), e);
        }
    }

    @Bean
    ChunkPool pool(BelayProperties properties, DataPlane plane) {
        long machine = ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
                .getTotalMemorySize();
        DataSize memory = properties.memory();
        try {
            return ChunkPool.start(
                    memory != null
                            ? memory.toBytes()
                            : Math.clamp(machine / 4, ChunkPool.MIN_BYTES, ChunkPool.MAX_BYTES),
                    plane::register);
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
            DirectoryStore store,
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
                node, plane, pool, chunks, new HeldImages(contact::changed), store, new TierMeters(meters), workers);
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
