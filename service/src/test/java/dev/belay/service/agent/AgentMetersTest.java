package dev.belay.service.agent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.belay.dataplane.ChunkKey;
import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.Tuning;
import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.pool.ChunkPool;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class AgentMetersTest {
    private static final FabricConfig SOCKETS = FabricConfig.defaults().withKind(FabricConfig.Kind.SOCKETS);

    @Test
    void aThousandPeersAddNoSeries() throws IOException {
        var registry = new SimpleMeterRegistry();
        try (DataPlane plane = DataPlane.start(SOCKETS, Tuning.DEFAULTS, _ -> null);
                DataPlane other = DataPlane.start(SOCKETS, Tuning.DEFAULTS, _ -> null);
                ChunkPool pool = ChunkPool.start(ChunkPool.MIN_BYTES, plane::register);
                Region into = plane.register(Arena.global().allocate(8))) {
            AgentMeters meters = new AgentMeters(plane, pool);
            meters.bindTo(registry);
            int alone = registry.getMeters().size();

            // They all have the address of one that is there, and keys of their own.
            String address = Endpoint.parse(other.endpoint()).address();
            Map<String, String> peers = new HashMap<>();
            IntStream.rangeClosed(1, 1000).forEach(key -> peers.put("node-" + key, new Endpoint(key, address).text()));
            plane.peers(peers);
            var pulls = peers.keySet().stream()
                    .map(peer -> plane.pull(peer, new ChunkKey(1, 2, 3), into, 8))
                    .toList();
            await().until(() ->
                    registry.get("belay.dataplane.pulls.depth").gauge().value() == 1000);
            meters.bindTo(registry);

            assertThat(plane.stats().peers()).hasSize(1000);
            assertThat(registry.getMeters()).hasSize(alone).hasSizeLessThan(100);
            plane.peers(Map.of());
            await().until(() -> pulls.stream().allMatch(CompletableFuture::isCompletedExceptionally));
        }
    }
}
