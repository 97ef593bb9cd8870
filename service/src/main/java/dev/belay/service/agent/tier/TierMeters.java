package dev.belay.service.agent.tier;

import dev.belay.service.cluster.Tier;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;

/** Bytes into and out of each tier, and the damage found there. */
public final class TierMeters {
    private record Counters(Counter saved, Counter restored, Counter damaged) {}

    private final Map<Tier, Counters> byTier = new EnumMap<>(Tier.class);

    public TierMeters(MeterRegistry registry) {
        for (Tier tier : Tier.values()) {
            Counter damaged = Counter.builder("belay.tier.damaged.chunks")
                    .description("Copies of chunks that were missing or failed their checksum")
                    .tag("tier", tier.toString())
                    .register(registry);
            byTier.put(tier, new Counters(bytes(registry, tier, "saved"), bytes(registry, tier, "restored"), damaged));
        }
    }

    void saved(Tier tier, long bytes) {
        of(tier).saved.increment((double) bytes);
    }

    public void restored(Tier tier, long bytes) {
        of(tier).restored.increment((double) bytes);
    }

    void damaged(Tier tier) {
        of(tier).damaged.increment();
    }

    private Counters of(Tier tier) {
        return Objects.requireNonNull(byTier.get(tier));
    }

    private static Counter bytes(MeterRegistry registry, Tier tier, String direction) {
        return Counter.builder("belay.tier.bytes")
                .description("Bytes that this node put into a tier, or read back from it for a rank")
                .tags("tier", tier.toString(), "direction", direction)
                .register(registry);
    }
}
