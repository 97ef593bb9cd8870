package dev.belay.dataplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.Pacer.Step;
import dev.belay.dataplane.Pacer.Turn;
import org.junit.jupiter.api.Test;

class PacerTest {
    private static final long SPIN = 100_000;
    private static final long MILLISECOND = 1_000_000;

    private final Pacer pacer = new Pacer(SPIN);
    private long now = 1_000 * MILLISECOND;

    @Test
    void itPollsOnlyForAWhileAndOnlyAfterMessages() {
        assertThat(pacer.after(Turn.BACKGROUND, now)).isEqualTo(Step.CYCLE);
        assertThat(pacer.after(Turn.NOBODY, now)).isEqualTo(Step.SLEEP);
        assertThat(pacer.after(Turn.RANK, now)).isEqualTo(Step.YIELD);
        assertThat(pacer.after(Turn.NOBODY, now + SPIN - 1)).isEqualTo(Step.YIELD);
        assertThat(pacer.after(Turn.NOBODY, now + SPIN)).isEqualTo(Step.SLEEP);
    }

    @Test
    void itKeepsTheCoreOnlyWhileAnswersCome() {
        assertThat(holds(5_000, Turn.RANK)).isEqualTo(5_000);
        assertThat(holds(5_000, Turn.NOBODY)).isBetween(1, 12);
    }

    @Test
    void itSleepsBesideAComputingThreadButNotAfterAHiccup() {
        pacer.yielded(now - MILLISECOND, now);
        assertThat(pacer.after(Turn.RANK, now)).isEqualTo(Step.YIELD);
        pacer.yielded(now - MILLISECOND, now);
        assertThat(pacer.after(Turn.PEER, now)).isEqualTo(Step.CYCLE);
        assertThat(pacer.after(Turn.NOBODY, now)).isEqualTo(Step.SLEEP);
        assertThat(pacer.after(Turn.RANK, now + 100 * MILLISECOND)).isEqualTo(Step.YIELD);
    }

    private int holds(int sends, Turn then) {
        int held = 0;
        for (int i = 0; i < sends; i++, now += MILLISECOND) {
            pacer.after(Turn.PEER, now);
            held += pacer.after(Turn.NOBODY, now + 1) == Step.CYCLE ? 1 : 0;
            pacer.after(then, now + SPIN - 1);
        }
        return held;
    }
}
