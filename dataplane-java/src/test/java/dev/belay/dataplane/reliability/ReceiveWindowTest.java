package dev.belay.dataplane.reliability;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.reliability.ReceiveWindow.Outcome;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Level;
import dev.belay.dataplane.stats.Meters;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReceiveWindowTest {
    private final Level depth = new Meters().level(Gauge.RECEIVE_WINDOW);
    private ReceiveWindow window = new ReceiveWindow(new PacketPool(4, 1000), depth);

    @Test
    void reordersAWholeSpanAcrossTheWrap() {
        assertThat(accept(Sequence.SPAN)).isEqualTo(Outcome.NO_ROOM);
        for (int number = Sequence.SPAN - 1; number > 0; number--) {
            assertThat(accept(number)).isEqualTo(Outcome.HELD);
            assertThat(accept(number)).isEqualTo(Outcome.DUPLICATE);
        }
        assertThat(window.poll()).isNull();
        assertThat(accept(0)).isEqualTo(Outcome.NEXT);
        for (int number = 1; number < Sequence.SPAN; number++) {
            assertThat(window.poll().payload.get(JAVA_INT, 0)).isEqualTo(number);
        }
        assertThat(accept(0)).isEqualTo(Outcome.DUPLICATE);
        assertThat(depth.depth()).isZero();
    }

    @Test
    void takesTheNextDatagramEvenWhenThePoolIsSpent() {
        window = new ReceiveWindow(new PacketPool(4, 1), depth);
        assertThat(List.of(accept(1), accept(2), accept(0)))
                .containsExactly(Outcome.HELD, Outcome.NO_ROOM, Outcome.NEXT);
    }

    @Test
    void echoesNothingPastAGapWithoutTheBitmap() {
        accept(0);
        accept(2);
        assertThat(window.echo()).isEqualTo(Sequence.FIRST + 3);
        assertThat(window.gaplessEcho()).isEqualTo(Sequence.FIRST + 1);
    }

    private Outcome accept(int number) {
        return window.accept(
                Sequence.FIRST + number, Sequence.FIRST + number + 1, MemorySegment.ofArray(new int[] {number}), 0, 4);
    }
}
