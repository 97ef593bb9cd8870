package dev.belay.dataplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.cycle.Scheduler;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class IdlePeerTest {
    private static final int PEERS = 2000;

    /** The cost is what the heap gives back when the peers leave. */
    @Test
    void aConnectedIdlePeerCostsUnderFourKibibytesAndNoTimer() {
        SimulatedNetwork network = new SimulatedNetwork(1, 2, 1024);
        SimulatedAgent hub = new SimulatedAgent(network, "hub", Tuning.DEFAULTS);
        Map<String, Endpoint> endpoints = new HashMap<>();
        List<SimulatedAgent> peers = IntStream.range(0, PEERS)
                .mapToObj(i -> new SimulatedAgent(network, "n" + i, Tuning.DEFAULTS))
                .toList();
        for (SimulatedAgent peer : peers) {
            endpoints.put(peer.node, peer.endpoint());
            peer.engine.peers(Map.of("hub", hub.endpoint()));
        }
        hub.engine.peers(endpoints);
        for (SimulatedAgent peer : peers) {
            CompletableFuture<Void> pull = hub.pull(peer.node, new ChunkKey(1, 1, 1));
            network.run(50 * SimulatedNetwork.MILLISECOND);
            assertThat(pull).isCompleted();
        }
        assertThat(hub.engine.deadline()).isEqualTo(Scheduler.NEVER);
        long connected = liveHeap();
        hub.engine.peers(Map.of());
        network.run(50 * SimulatedNetwork.MILLISECOND);
        assertThat((connected - liveHeap()) / PEERS).isBetween(1024L, 4095L);
        assertThat(network.fabrics).hasSize(PEERS + 1);
    }

    private static long liveHeap() {
        ManagementFactory.getMemoryMXBean().gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
