package dev.belay.dataplane.reliability;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CongestionTest {
    private final Congestion congestion = new Congestion(Sequence.SPAN);
    private long now;

    @Test
    void scatteredLossesLeaveTheWindowAlone() {
        loseEvery(100);
        assertThat(congestion.window()).isEqualTo(Sequence.SPAN);
    }

    @Test
    void aBurstOfLossesShrinksIt() {
        loseEvery(Integer.MAX_VALUE);
        for (int i = 0; i < 5; i++) {
            congestion.onLoss(now, now + 1);
        }
        assertThat(congestion.window()).isEqualTo(Sequence.SPAN * 7 / 10);
    }

    @Test
    void soDoesSteadyLossOfFourPercent() {
        loseEvery(25);
        assertThat(congestion.window()).isLessThan(16);
    }

    private void loseEvery(int period) {
        for (int i = 1; i <= 10_000; i++) {
            if (i % period == 0) {
                congestion.onLoss(++now, now);
            } else {
                congestion.onAcknowledged(++now, congestion.window());
            }
        }
    }
}
