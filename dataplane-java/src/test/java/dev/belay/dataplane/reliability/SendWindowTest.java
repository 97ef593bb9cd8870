package dev.belay.dataplane.reliability;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Meters;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SendWindowTest implements Wire {
    private static final long MILLISECOND = 1_000_000;
    private static final long[] NONE = new long[Sequence.BITMAP_WORDS];

    private final List<Integer> sent = new ArrayList<>();
    private final RoundTrip roundTrip = new RoundTrip(MILLISECOND, 100 * MILLISECOND);
    private final Meters meters = new Meters();
    private final PacketPool pool = new PacketPool(8, 1000);
    private SendWindow window = new SendWindow(Sequence.SPAN, pool, roundTrip, this, meters);

    @Test
    void admitsExactlyItsSizeEvenWhenLaterDatagramsAreHeld() {
        window = new SendWindow(8, pool, roundTrip, this, meters);
        assertThat(fill(0)).isEqualTo(8);
        window.onAck(Sequence.FIRST, held(1, 2), Sequence.FIRST + 3, 1000);
        assertThat(fill(1000)).isZero();
        window.onAck(Sequence.FIRST + 3, NONE, Sequence.FIRST + 3, 2000);
        assertThat(fill(2000)).isEqualTo(3);
    }

    @Test
    void resendsOnlyWhatWasOvertakenAndOnlyOnce() {
        fill(0);
        sent.clear();
        window.onAck(Sequence.FIRST + 1, held(2, 3, 4), Sequence.FIRST + 5, 1000);
        window.onAck(Sequence.FIRST + 1, held(2, 3, 4, 5), Sequence.FIRST + 6, 1100);
        assertThat(sent).containsExactly(1);
        assertThat(window.congestionWindow()).isLessThan(16);
    }

    @Test
    void aTimeoutResendsTheOldestIfItWaitsBehindTheCongestionWindow() {
        fill(0);
        // 1 and 2 are found lost, 1 goes again at once, and its arrival leaves the window still too full for 2.
        window.onAck(Sequence.FIRST + 1, held(3), Sequence.FIRST + 4, 1000);
        window.onTimer(window.deadline());
        sent.clear();
        window.onAck(Sequence.FIRST + 2, held(3), Sequence.FIRST + 4, 2000);
        assertThat(sent).isEmpty();
        window.onTimer(window.deadline());
        assertThat(sent).containsExactly(2);
    }

    /** A receiver that has no room takes no other, and a window's worth of timeouts is as long as a peer is given. */
    @Test
    void timeoutsInARowResendTheOldest() {
        fill(0);
        sent.clear();
        for (int timeouts = 0; timeouts < 4; timeouts++) {
            window.onTimer(window.deadline());
        }
        assertThat(sent).containsExactly(0, 0, 0, 0);
    }

    @Test
    void toleratesSlightReordering() {
        fill(0);
        sent.clear();
        window.onAck(Sequence.FIRST, held(1), Sequence.FIRST + 2, 1000);
        assertThat(sent).isEmpty();
        window.onTimer(window.deadline());
        assertThat(sent).containsExactly(0);
    }

    @Test
    void steadyTrafficDoesNotPostponeATimeout() {
        send(0);
        long deadline = window.deadline();
        send(deadline - 1);
        assertThat(window.deadline()).isEqualTo(deadline);
    }

    @Test
    void timeoutsFollowTheRoundTripAndBackOffToACap() {
        send(0);
        window.onAck(Sequence.FIRST + 1, NONE, Sequence.FIRST + 1, 50_000);
        send(0);
        List<Long> waits = new ArrayList<>();
        for (long now = 0; waits.size() < 9; window.onTimer(now)) {
            waits.add((window.deadline() - now) / MILLISECOND);
            now = window.deadline();
        }
        assertThat(waits).containsExactly(1L, 2L, 4L, 8L, 16L, 32L, 64L, 100L, 100L);
        assertThat(meters.counters()).containsEntry(Counter.TAIL_PROBES, 1L).containsEntry(Counter.TIMEOUTS, 8L);
    }

    @Test
    void aNeedlessProbeCausesNoFurtherRetransmits() {
        fill(0);
        long now = window.deadline();
        window.onTimer(now);
        sent.clear();
        window.onAck(Sequence.FIRST + 1, NONE, Sequence.FIRST + 1, now + 1);
        assertThat(sent).isEmpty();
    }

    @Test
    void growsToItsSpanAcrossTheWrap() {
        int total = 0;
        int last = 0;
        for (long now = 0; now < 10; now++) {
            last = fill(now);
            total += last;
            assertThat(window.onAck(Sequence.FIRST + total, NONE, Sequence.FIRST + total, now))
                    .isTrue();
        }
        assertThat(last).isEqualTo(Sequence.SPAN);
        assertThat(sent).isEqualTo(IntStream.range(0, total).boxed().toList());
        assertThat(window.isPossible(Sequence.FIRST + total + 1, Sequence.FIRST + total))
                .isFalse();
    }

    @Test
    void aSpentPoolStillLetsEachPeerSendOne() {
        PacketPool small = new PacketPool(8, 4);
        window = new SendWindow(Sequence.SPAN, small, roundTrip, this, meters);
        assertThat(fill(0)).isEqualTo(4);
        window = new SendWindow(Sequence.SPAN, small, roundTrip, this, meters);
        assertThat(fill(0)).isEqualTo(1);
    }

    private int fill(long now) {
        int count = 0;
        for (; window.isOpen(); count++) {
            send(now);
        }
        return count;
    }

    private void send(long now) {
        Packet packet = window.claim();
        packet.length = 1;
        window.send(packet, now);
    }

    private static long[] held(int... datagrams) {
        long[] bitmap = NONE.clone();
        Arrays.stream(datagrams).forEach(each -> Sequence.flip(bitmap, Sequence.slot(Sequence.FIRST + each)));
        return bitmap;
    }

    @Override
    public int nextRail() {
        return 0;
    }

    @Override
    public void transmit(Packet packet, int rail) {
        tryTransmit(packet, rail);
    }

    @Override
    public boolean tryTransmit(Packet packet, int rail) {
        return sent.add(packet.sequence() - Sequence.FIRST);
    }

    @Override
    public void delivered(int rail) {}

    @Override
    public void lost(int rail) {}
}
