package dev.belay.dataplane;

import static dev.belay.dataplane.SimulatedNetwork.MICROSECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Region;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;

/** A real engine in virtual time. It sleeps as the real thread does, so a wrong deadline shows as a hang. */
final class SimulatedAgent implements Scheduler, ChunkSource {
    final String node;
    final SimulatedFabric fabric;
    final Engine engine;
    int loans;

    private final SimulatedNetwork network;
    private final Queue<Runnable> commands = new ArrayDeque<>();
    private long wakeAt = NEVER;
    private long workerFreeAt;

    SimulatedAgent(SimulatedNetwork network, String node, Tuning tuning) {
        this.network = network;
        this.node = node;
        fabric = new SimulatedFabric(network, node, this::wake);
        engine = new Engine(fabric, this, tuning, this);
    }

    Endpoint endpoint() {
        return new Endpoint(fabric.key(), fabric.address());
    }

    /** A key's low half is the chunk's length, and its high half seeds the bytes; job 0 has no chunks. */
    @Override
    public Loan lend(ChunkKey key) {
        if (key.job() == 0 || key.low() < 0 || key.low() > Payloads.LONGEST_VIEW) {
            return null;
        }
        loans++;
        Region slot = fabric.register(Payloads.view(key.high(), (int) key.low()));
        return new Loan() {
            @Override
            public Region region() {
                return slot;
            }

            @Override
            public int length() {
                return (int) key.low();
            }

            @Override
            public void close() {
                loans--;
                slot.close();
            }
        };
    }

    /** Pulls a chunk, and checks its bytes and that no read outlives the pull. */
    CompletableFuture<Void> pull(String holder, ChunkKey key) {
        Arena slot = Arena.ofConfined();
        Region into = fabric.register(slot.allocate(key.low()));
        CompletableFuture<Void> result = new CompletableFuture<>();
        post(() -> engine.pull(holder, key, into, (int) key.low(), result));
        var _ = result.whenComplete((done, failure) -> network.after(0, () -> {
            into.close();
            MemorySegment expected = Payloads.view(key.high(), (int) key.low());
            assertThat(failure != null || into.memory().mismatch(expected) < 0)
                    .as("the pulled bytes")
                    .isTrue();
            slot.close();
        }));
        return result;
    }

    /** When all is over. It also checks that no queue was ever past its bound. */
    void requireNothingLeft() {
        DataPlaneStats stats = engine.stats();
        assertThat(loans).as("loans").isZero();
        assertThat(fabric.openRegions()).as("regions").isZero();
        assertThat(fabric.watchedDescriptors()).as("ports").isZero();
        assertThat(engine.isDrained()).as("drained").isTrue();
        assertThat(engine.deadline()).as("an idle agent has no timer").isEqualTo(NEVER);
        stats.queues()
                .forEach((gauge, depth) ->
                        assertThat(depth.depth()).as(gauge.label()).isZero());
        stats.peers()
                .values()
                .forEach(peer -> peer.queues()
                        .forEach((gauge, depth) ->
                                assertThat(depth.highWater()).as(gauge.label()).isLessThanOrEqualTo(depth.limit())));
    }

    void kill() {
        fabric.close();
        post(() -> {
            engine.peers(Map.of());
            engine.router.closePorts(false);
        });
    }

    void wake() {
        wakeAfter(network.random.nextLong(1, 10 * MICROSECOND));
    }

    @Override
    public long now() {
        return network.now();
    }

    @Override
    public void post(Runnable task) {
        commands.add(task);
        wake();
    }

    @Override
    public void work(Runnable task) {
        workerFreeAt = Math.max(workerFreeAt, now()) + network.random.nextLong(50 * MICROSECOND);
        network.after(workerFreeAt - now(), task);
    }

    @Override
    public void block(Runnable task) {
        network.after(network.random.nextLong(network.chance(0.05) ? 5000 * MICROSECOND : 100 * MICROSECOND), task);
    }

    @Override
    public void complete(Runnable task) {
        network.after(0, task);
    }

    private void wakeAfter(long delay) {
        long at = now() + delay;
        if (at < wakeAt) {
            wakeAt = at;
            network.after(delay, () -> {
                if (wakeAt == at) {
                    wakeAt = NEVER;
                    step();
                }
            });
        }
    }

    private void step() {
        int work = commands.size();
        while (!commands.isEmpty()) {
            commands.remove().run();
        }
        if (work + engine.cycle() > 0) {
            wake();
        } else if (engine.deadline() != NEVER) {
            wakeAfter(Math.max(1, engine.deadline() - now()));
        }
    }
}
