package dev.belay.dataplane;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class TuningTest {
    @Test
    void whatIsNotGivenTakesItsDefault() {
        assertThat(new Tuning(0, 0, 0, 0, null, null, null, null, null, null)).isEqualTo(Tuning.DEFAULTS);
    }

    @Test
    void aBadValueIsRefusedByName() {
        assertThatThrownBy(() -> Tuning.DEFAULTS.withWindows(257, 0, 0, 0))
                .hasMessageContaining("sendWindow must be from 1 to 256");
        assertThatThrownBy(() -> Tuning.DEFAULTS.withWindows(0, 0, 5000, 0)).hasMessageContaining("power of two");
    }
}
