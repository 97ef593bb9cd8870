package dev.belay.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.SystemTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The meters exist, and count what really happened. */
class MetersIT extends SystemTest {
    private static final int BYTES = 4 * MIB;

    @Test
    void aCheckpointAndARestoreAreCounted() throws Exception {
        Meters before = scrape();

        job.saveToEveryTier(job.launch(a, b).protect("state", BYTES).fresh(), 1).kill();
        job.launch(a, b).protect("state", BYTES).resume(1);

        Meters after = scrape();
        Meters change = after.since(before);
        for (String tier : List.of("memory", "partner", "store")) {
            assertThat(change.sum("belay_tier_bytes_total", "tier=" + tier, "direction=saved"))
                    .as(tier)
                    .isGreaterThanOrEqualTo(2 * BYTES);
        }
        assertThat(change.sum("belay_tier_bytes_total", "tier=memory", "direction=restored"))
                .isGreaterThanOrEqualTo(2 * BYTES);
        assertThat(change.sum("belay_dataplane_read_bytes_total")).isGreaterThanOrEqualTo(2 * BYTES);
        assertThat(change.sum("belay_epochs_total", "outcome=durable")).isEqualTo(1);
        for (String phase : List.of("capturing", "replicating", "flushing")) {
            assertThat(change.sum("belay_epoch_phase_seconds_count", "phase=" + phase))
                    .as(phase)
                    .isEqualTo(1);
        }
        assertThat(after.sum("belay_pool_used_bytes")).isBetween(4.0 * BYTES, after.sum("belay_pool_limit_bytes"));
    }

    @Test
    void everyCounterWindowAndQueueOfTheDataPlaneIsThere() {
        Meters meters = Meters.of(lab.cluster(), a);

        for (Counter counter : Counter.values()) {
            assertThat(meters.sum("belay_dataplane_" + counter.label() + "_total"))
                    .isNotNegative();
        }
        for (Gauge gauge : Gauge.values()) {
            String queue = "belay_dataplane_" + gauge.label();
            assertThat(meters.sum(queue + "_depth")).isNotNegative();
            assertThat(meters.sum(queue + "_high_water")).isNotNegative();
            assertThat(meters.sum(queue + "_limit")).isPositive();
        }
    }

    private Meters scrape() {
        return Meters.of(lab.cluster(), lab.cluster().coordinator(), a, b);
    }
}
