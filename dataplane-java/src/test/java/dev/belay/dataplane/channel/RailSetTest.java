package dev.belay.dataplane.channel;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.stats.Meters;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RailSetTest {
    private final RailSet rails = new RailSet(3, new Meters());

    @Test
    void stripesOverLiveRailsAndTakesADroppedOneBack() {
        assertThat(used(0)).containsOnly(0, 1, 2);
        assertThat(used(0b001)).containsOnly(1, 2);
        IntStream.range(0, 8).forEach(i -> rails.lost(1));
        assertThat(used(0)).containsOnly(0, 2);
        rails.delivered(1);
        assertThat(used(0)).containsOnly(0, 1, 2);
    }

    @Test
    void neverRunsOutOfRails() {
        rails.drop(0);
        rails.drop(1);
        assertThat(used(0b100)).containsOnly(0, 1);
        rails.drop(2);
        assertThat(used(0b111)).containsOnly(0, 1, 2);
    }

    private int[] used(int down) {
        return IntStream.range(0, 24).map(i -> rails.next(down)).toArray();
    }
}
