package dev.belay.service.config;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class PoolSizeTest {
    private static final String LIMITED = "Max locked memory         8388608              9999999              bytes\n";
    private static final long MIB = 1 << 20;

    @Test
    void theSoftLimitCountsUnlessThereIsNoneOrTheProcessIsExempt() {
        assertThat(PoolSize.lockLimit(LIMITED, "CapEff:\t00000000a80425fb\n")).isEqualTo(8 * MIB);
        assertThat(PoolSize.lockLimit(LIMITED, "CapEff:\t00000000a80465fb\n")).isEqualTo(Long.MAX_VALUE);
        assertThat(PoolSize.lockLimit(
                        "Max locked memory  unlimited  unlimited  bytes\n", "CapEff:\t0000000000000000\n"))
                .isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void onlyTheDefaultSizeGivesWay() {
        assertThat(new PoolSize(1000 * MIB, false, 100 * MIB).isPossible()).isTrue();
        assertThat(new PoolSize(1000 * MIB, false, 100 * MIB).bytes()).isEqualTo(100 * MIB);
        assertThat(new PoolSize(1000 * MIB, true, 100 * MIB).isPossible()).isFalse();
        assertThat(new PoolSize(1000 * MIB, false, MIB).isPossible()).isFalse();
    }
}
