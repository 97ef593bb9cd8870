package dev.belay.dataplane.stats;

import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The counters and levels of the agent, or of one peer; a peer's add to the agent's. */
@SuppressWarnings("EnumOrdinal") // an EnumMap would box every count
public final class Meters {
    private static final Counter[] COUNTERS = Counter.values();
    private static final Gauge[] GAUGES = Gauge.values();

    private final @Nullable Meters total;
    private final long[] counts = new long[COUNTERS.length];
    private final Level[] levels = new Level[GAUGES.length];

    public Meters() {
        this(null);
    }

    private Meters(@Nullable Meters total) {
        this.total = total;
        for (Gauge gauge : GAUGES) {
            levels[gauge.ordinal()] = new Level(total == null ? null : total.level(gauge));
        }
    }

    public Meters forPeer() {
        return new Meters(this);
    }

    public void count(Counter counter) {
        count(counter, 1);
    }

    public void count(Counter counter, long amount) {
        counts[counter.ordinal()] += amount;
        if (total != null) {
            total.count(counter, amount);
        }
    }

    public Level level(Gauge gauge) {
        return levels[gauge.ordinal()];
    }

    public Map<Counter, Long> counters() {
        Map<Counter, Long> result = new EnumMap<>(Counter.class);
        for (Counter counter : COUNTERS) {
            result.put(counter, counts[counter.ordinal()]);
        }
        return Collections.unmodifiableMap(result);
    }

    public Map<Gauge, Depth> depths(Function<Gauge, Long> limits) {
        Map<Gauge, Depth> result = new EnumMap<>(Gauge.class);
        for (Gauge gauge : GAUGES) {
            result.put(gauge, level(gauge).snapshot(limits.apply(gauge)));
        }
        return Collections.unmodifiableMap(result);
    }
}
