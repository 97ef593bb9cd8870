package dev.belay.dataplane;

import static dev.belay.dataplane.SimulatedNetwork.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.vc.RankPort;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/**
 * Two simulated agents, and a job between them that must come through whatever a fuzzer does to another job. In the
 * end every future must be done and nothing may be left.
 */
final class Siege {
    static final int RING = 4096;
    static final long BESIEGED = 1;

    private static final long BYSTANDER = 0x5EED_5EED_5EEDL;
    private static final MemorySegment INBOX = Arena.global().allocate(4 * RING);
    private static final Tuning TUNING = Tuning.DEFAULTS
            .withWindows(16, 64, RING, 1 << 20)
            .withTimeouts(Duration.ofMillis(100), Duration.ofMillis(300), Duration.ofMillis(300));

    final SimulatedNetwork network = new SimulatedNetwork(1, 2, 2048);
    final SimulatedAgent home = new SimulatedAgent(network, "home", TUNING);
    final SimulatedAgent away = new SimulatedAgent(network, "away", TUNING);
    final List<CompletableFuture<?>> futures = new ArrayList<>();

    private final List<NativeRank> ranks = new ArrayList<>();
    private final NativeRank near;
    private final NativeRank far;

    Siege() throws IOException {
        introduce(Map.of());
        near = attach(home, BYSTANDER, 0, "home", "away");
        far = attach(away, BYSTANDER, 1, "home", "away");
        requireBystandersTalk();
    }

    void introduce(Map<String, Endpoint> others) {
        Map<String, Endpoint> all = new HashMap<>(others);
        all.putAll(Map.of(home.node, home.endpoint(), away.node, away.endpoint()));
        List.of(home, away).forEach(agent -> agent.post(() -> agent.engine.peers(all)));
    }

    /** The rank never waits. */
    NativeRank attach(SimulatedAgent agent, long incarnation, int rank, String... nodes) throws IOException {
        RankPort port = agent.engine.router.open(incarnation, rank, nodes.length);
        Map<Integer, String> route = new HashMap<>();
        List.of(nodes).forEach(node -> route.put(route.size(), node));
        agent.post(() -> agent.engine.router.route(incarnation, route, agent.node));
        port.start(MemorySegment.NULL);
        ranks.add(new NativeRank(port));
        ranks.getLast().interrupt(true);
        return ranks.getLast();
    }

    /** One call of a rank's own. */
    void call(NativeRank rank, int peer, FuzzedDataProvider data) {
        if (data.consumeBoolean()) {
            int length = data.consumeInt(0, 2 * RING);
            rank.send(peer, Payloads.view(0, length), length);
        } else {
            rank.receive(data.consumeBoolean() ? peer : NativeRank.ANY, INBOX, 0);
        }
    }

    /** One step of an epoch, at any time. */
    void cut(RankPort port, int source, FuzzedDataProvider data) {
        int cut = data.consumeInt(1, 3);
        switch (data.consumeInt(0, 2)) {
            case 0 -> futures.add(port.capture(cut));
            case 1 -> futures.add(port.collect(cut, Map.of(source, Math.max(0, number(data)))));
            default -> port.release(cut);
        }
    }

    /** Mostly small, since ids, ranks and positions are. */
    static long number(FuzzedDataProvider data) {
        int first = data.consumeInt(0, 255);
        if (first < 192) {
            return first % 8 * (first < 128 ? 1L : 4L);
        }
        if (first < 224) {
            return data.consumeInt(0, first < 222 ? 2 * RING : 2 << 20);
        }
        // Past a lane's end. Just short of it is a lawful message of a gibibyte, which would only be slow.
        return (first < 240 ? data.consumeInt() : data.consumeLong()) | 1 << 30 | 1;
    }

    void run(long duration) {
        home.wake();
        away.wake();
        network.run(duration);
    }

    void end() {
        requireBystandersTalk();
        ranks.forEach(NativeRank::close);
        home.kill();
        away.kill();
        network.run(1000 * MILLISECOND);
        assertThat(futures).allMatch(CompletableFuture::isDone);
        home.requireNothingLeft();
        away.requireNothingLeft();
    }

    private void requireBystandersTalk() {
        MemorySegment message = Payloads.view(network.now(), 100);
        near.send(1, message, message.byteSize());
        far.send(0, message, message.byteSize());
        run(5 * MILLISECOND);
        for (NativeRank rank : List.of(near, far)) {
            assertThat(rank.receive(NativeRank.ANY, INBOX, 0)).isEqualTo(NativeRank.OK);
            assertThat(INBOX.asSlice(0, rank.lastLength()).mismatch(message)).isEqualTo(-1);
        }
    }
}
