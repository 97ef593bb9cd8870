package dev.belay.dataplane;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class PullTest {
    private static final ChunkKey KEY = new ChunkKey(1, 2, 3);

    private final Arena arena = Arena.ofAuto();
    private Cluster cluster;

    @BeforeEach
    void start() throws IOException {
        Duration second = Duration.ofSeconds(1);
        cluster = new Cluster(Tuning.DEFAULTS, Tuning.DEFAULTS, Tuning.DEFAULTS.withTimeouts(null, second, null));
    }

    @AfterEach
    void stop() {
        cluster.close();
        assertThat(cluster.loans).hasValue(0);
    }

    @Test
    void hundredsOfChunksArriveWhole() throws Exception {
        List<Region> slots = new ArrayList<>();
        List<CompletableFuture<Void>> pulls = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            int length = i == 0 ? (9 << 20) + 1 : i * 301;
            ChunkKey key = new ChunkKey(1, i, 0);
            cluster.chunks.put(key, cluster.node(0).register(arena.allocateFrom(JAVA_BYTE, Payloads.of(i, length))));
            slots.add(cluster.node(1).register(arena.allocate(length)));
            pulls.add(cluster.node(1).pull("n0", key, slots.getLast(), length));
        }
        for (int i = 0; i < pulls.size(); i++) {
            pulls.get(i).get();
            assertThat(slots.get(i)
                            .memory()
                            .mismatch(cluster.chunks.get(new ChunkKey(1, i, 0)).memory()))
                    .isEqualTo(-1);
        }
        await().until(() -> cluster.loans.get() == 0);
        DataPlaneStats stats = cluster.node(1).stats();
        assertThat(stats.count(Counter.READS)).isGreaterThan(300);
        assertThat(stats.peers().get("n0").roundTripNanos()).isPositive();
        assertThat(stats.queues().get(Gauge.PULLS).depth()).isZero();
    }

    @Test
    void aFailureSaysWhy() throws Exception {
        Region slot = cluster.node(1).register(arena.allocate(100));
        assertThatThrownBy(cluster.node(1).pull("n0", KEY, slot, 100)::get)
                .hasCauseInstanceOf(IOException.class)
                .hasMessageContaining("node n0: it lacks the chunk");
        cluster.chunks.put(KEY, cluster.node(0).register(arena.allocate(99)));
        assertThatThrownBy(cluster.node(1).pull("n0", KEY, slot, 100)::get).hasMessageContaining("99 bytes, not 100");
        assertThatThrownBy(cluster.node(1).pull("n9", KEY, slot, 100)::get).hasMessageContaining("not a live peer");
        assertThatThrownBy(() -> cluster.node(1).pull("n0", KEY, slot, 101))
                .isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void aSilentHolderFailsThePullAndIsUsableOnceItAnswers() throws Exception {
        cluster.chunks.put(KEY, cluster.node(0).register(arena.allocate(100)));
        Region slot = cluster.node(2).register(arena.allocate(100));
        cluster.node(0).peers(Map.of());
        cluster.node(0).stats();
        assertThatThrownBy(cluster.node(2).pull("n0", KEY, slot, 100)::get).hasMessageContaining("does not answer");
        assertThat(cluster.node(0).stats().count(Counter.DROPPED_FOREIGN)).isPositive();

        cluster.node(0).peers(Map.of("n2", cluster.node(2).endpoint(), "bad", "no endpoint"));
        await().ignoreExceptions()
                .untilAsserted(() -> cluster.node(2).pull("n0", KEY, slot, 100).get());
    }

    @Test
    void closingEndsPullsAndRefusesMore() throws Exception {
        Region slot = cluster.node(1).register(arena.allocate(100));
        cluster.node(0).close();
        CompletableFuture<Void> pull = cluster.node(1).pull("n0", KEY, slot, 100);
        cluster.node(1).close();
        assertThatThrownBy(pull::get).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(cluster.node(1).pull("n0", KEY, slot, 100)::get).hasCauseInstanceOf(IOException.class);
        assertThatThrownBy(() -> cluster.node(1).open(1, 0, 1)).hasMessageContaining("closed");
        assertThat(cluster.node(1).stats().count(Counter.PULLS_FAILED)).isEqualTo(2);
    }
}
