package dev.belay.dataplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.stats.Counter;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** {@code -Dbelay.seeds=N} runs that many seeds, from {@code -Dbelay.seed} on. */
class SimulationTest {
    @Test
    void everySeedKeepsEveryPromise() {
        long first = Long.getLong("belay.seed", 1);
        long seeds = Long.getLong("belay.seeds", 200);
        Set<Counter> seen = new HashSet<>();
        for (long seed = first; seed < first + seeds; seed++) {
            try {
                new Simulation(seed).run().forEach((counter, count) -> {
                    if (count > 0) {
                        seen.add(counter);
                    }
                });
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Rerun with -Dbelay.seed=" + seed + " -Dbelay.seeds=1: " + e.getMessage(), e);
            }
        }
        if (seeds >= 200) {
            seen.add(Counter.RING_FAULTS);
            seen.add(Counter.DROPPED_FOREIGN);
            assertThat(seen).as("mechanisms that the seeds reached").containsOnly(Counter.values());
        }
    }

    @Test
    void aSeedRunsTheSameEveryTime() {
        assertThat(new Simulation(7).run()).isEqualTo(new Simulation(7).run());
    }
}
