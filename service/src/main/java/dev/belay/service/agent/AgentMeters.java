package dev.belay.service.agent;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.DataPlaneStats;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Depth;
import dev.belay.dataplane.vc.VcState;
import dev.belay.service.config.Role;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** The data plane's counters, windows and queues, and the pool, as meters. No label names a peer, so their number is fixed. */
@Component
@Profile(Role.AGENT)
class AgentMeters implements MeterBinder {
    /** One snapshot serves all the meters of one scrape. */
    private static final long SNAPSHOT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final DataPlane plane;
    private final ChunkPool pool;
    private @Nullable DataPlaneStats snapshot;
    private long snapshotAt;

    AgentMeters(DataPlane plane, ChunkPool pool) {
        this.plane = plane;
        this.pool = pool;
    }

    @Override
    public void bindTo(MeterRegistry registry) {
        for (Counter counter : Counter.values()) {
            FunctionCounter.builder("belay.dataplane." + counter.label(), this, _ -> (double) stats().count(counter))
                    .description(counter.help())
                    .register(registry);
        }
        for (dev.belay.dataplane.stats.Gauge queue : dev.belay.dataplane.stats.Gauge.values()) {
            Supplier<Depth> depth =
                    () -> Objects.requireNonNull(stats().queues().get(queue));
            String name = "belay.dataplane." + queue.label();
            gauge(name + ".depth", queue.help(), () -> depth.get().depth()).register(registry);
            gauge(
                            name + ".limit",
                            queue.help() + ": the bound",
                            () -> depth.get().limit())
                    .register(registry);
            gauge(
                            name + ".high.water",
                            queue.help() + ": the most so far",
                            () -> depth.get().highWater())
                    .register(registry);
        }
        for (VcState state : VcState.values()) {
            gauge(
                            "belay.dataplane.vcs",
                            "VCs that this node's ranks send on",
                            () -> stats().vcs().getOrDefault(state, 0))
                    .tag("state", state.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        gauge(
                        "belay.dataplane.round.trip.seconds",
                        "The mean of the peers' smoothed round-trip times",
                        () -> stats().roundTripNanos() / 1e9)
                .register(registry);
        gauge("belay.dataplane.rails", "Rails of the fabric in use", () -> stats().rails())
                .tag("fabric", plane.fabric())
                .register(registry);

        gauge(
                        "belay.dataplane.rails.down",
                        "The most rails that are out of use to any one peer",
                        () -> stats().peers().values().stream()
                                .mapToInt(DataPlaneStats.PeerStats::downRails)
                                .max()
                                .orElse(0))
                .register(registry);
        for (ChunkPool.Use use : ChunkPool.Use.values()) {
            gauge(
                            "belay.pool.used.bytes",
                            "Slots that hold chunks",
                            () -> pool.usage().takenBytes().getOrDefault(use, 0L))
                    .tag("use", use.name().toLowerCase(Locale.ROOT))
                    .register(registry);
        }
        gauge(
                        "belay.pool.spare.bytes",
                        "Empty slots that are faulted in and ready",
                        () -> pool.usage().spareBytes())
                .register(registry);
        gauge(
                        "belay.pool.limit.bytes",
                        "The bound on used and spare slots together",
                        () -> pool.usage().limitBytes())
                .register(registry);
        gauge(
                        "belay.pool.high.water.bytes",
                        "The most slots that have been used at once",
                        () -> pool.usage().highWaterBytes())
                .register(registry);
    }

    private static Gauge.Builder<Supplier<Number>> gauge(String name, String help, Supplier<Number> value) {
        return Gauge.builder(name, value).description(help);
    }

    private synchronized DataPlaneStats stats() {
        if (snapshot == null || System.nanoTime() - snapshotAt > SNAPSHOT_NANOS) {
            snapshot = plane.stats();
            snapshotAt = System.nanoTime();
        }
        return snapshot;
    }
}
