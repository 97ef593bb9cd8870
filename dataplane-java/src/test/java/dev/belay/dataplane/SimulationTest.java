package dev.belay.dataplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.stats.Counter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** {@code -Dbelay.seeds=N} runs that many seeds, from {@code -Dbelay.seed} on. */
class SimulationTest {
    private static final int SEEDS = 300;

    /** A long run goes on past a failure, so that one run finds several. */
    private static final int MOST_FAILURES = 5;

    @Test
    void everySeedKeepsEveryPromise() {
        long first = Long.getLong("belay.seed", 1);
        long seeds = Long.getLong("belay.seeds", SEEDS);
        // Honest ranks cause none of these; the fuzzers do.
        Set<Counter> seen = EnumSet.of(Counter.RING_FAULTS);
        long wrapped = 0;
        List<AssertionError> failures = new ArrayList<>();
        for (long seed = first; seed < first + seeds && failures.size() < MOST_FAILURES; seed++) {
            try {
                Simulation simulation = new Simulation(seed);
                simulation.run().forEach((counter, count) -> {
                    if (count > 0) {
                        seen.add(counter);
                    }
                });
                wrapped += simulation.wrapped() ? 1 : 0;
            } catch (AssertionError | RuntimeException e) {
                failures.add(new AssertionError(
                        "Rerun with make simulate FIRST=" + seed + " SEEDS=1: " + e.getMessage(), e));
                System.out.println(failures.getLast().getMessage());
            }
            if (seed % 1000 == 0) {
                System.out.println("Seeds " + first + " to " + seed + ": " + failures.size() + " failed");
            }
        }
        assertThat(failures).isEmpty();
        if (seeds >= SEEDS) {
            assertThat(seen).as("mechanisms that the seeds reached").containsOnly(Counter.values());
            assertThat(wrapped).as("seeds in which the numbers wrapped").isGreaterThan(seeds / 2);
        }
    }

    @Test
    void aSeedRunsTheSameEveryTime() {
        assertThat(new Simulation(7).run()).isEqualTo(new Simulation(7).run());
    }
}
