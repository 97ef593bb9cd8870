package dev.belay.dataplane.reliability;

import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.cycle.Scheduler;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Meters;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Numbers one peer's datagrams and sends each until it is acknowledged. The unacked queue is in order of sending, so
 * only its head can be the next to be lost or to time out, and new traffic never postpones that.
 */
public final class SendWindow {
    /** A datagram is lost once this many later ones on its rail have arrived. */
    private static final int OVERTAKEN = 3;

    /** Timeouts in a row that mean more than a lost tail or a busy peer. */
    private static final int BLACKOUT = 3;

    private final int size;
    private final PacketPool pool;
    private final RoundTrip roundTrip;
    private final Congestion congestion;
    private final Wire wire;
    private final Meters meters;

    private final @Nullable Packet[] slots = new Packet[Sequence.SPAN];
    private final long[] occupied = new long[Sequence.BITMAP_WORDS];
    private final Chain<Packet> unacked = new Chain<>();
    private final Chain<Packet> lost = new Chain<>();
    private final int[] newestByRail = new int[Fabric.MAX_RAILS];

    private int oldest = Sequence.FIRST;
    private int next = Sequence.FIRST;
    private int transmissions = Sequence.FIRST;
    private int newestArrived = Sequence.FIRST;
    private int backoff;
    private long timedOutAt;
    private int flightBeforeAck;

    public SendWindow(int size, PacketPool pool, RoundTrip roundTrip, Wire wire, Meters meters) {
        this.size = size;
        this.pool = pool;
        this.roundTrip = roundTrip;
        this.congestion = new Congestion(size);
        this.wire = wire;
        this.meters = meters;
        Arrays.fill(newestByRail, Sequence.FIRST);
    }

    /** An empty window is open even if the pool is spent, so that silent peers cannot starve the others. */
    public boolean isOpen() {
        return isEmpty()
                || (next - oldest < size && lost.isEmpty() && unacked.size() < congestion.window() && pool.hasRoom());
    }

    public boolean isEmpty() {
        return oldest == next;
    }

    /** Whether a delayed acknowledgement could hold this window up. */
    public boolean wantsPromptAck() {
        return backoff > 0 || unacked.size() * 2 >= congestion.window() || !pool.hasRoom();
    }

    public int congestionWindow() {
        return congestion.window();
    }

    /** A packet to fill and pass to {@link #send}. The window must be open. */
    public Packet claim() {
        return pool.take();
    }

    /** Sends a claimed packet, or takes it back if it is empty. */
    public void send(Packet packet, long now) {
        if (packet.length == 0) {
            pool.give(packet);
            return;
        }
        packet.sequence = next++;
        packet.wire = wire;
        packet.resent = false;
        slots[Sequence.slot(packet.sequence)] = packet;
        Sequence.flip(occupied, Sequence.slot(packet.sequence));
        meters.level(Gauge.SEND_WINDOW).add(1);
        meters.level(Gauge.UNACKED_QUEUE).add(1);
        transmit(packet, now);
    }

    /** Whether the peer could have said this: it has nothing that was never sent. */
    public boolean isPossible(int expected, int echo) {
        return expected - next <= 0 && echo - transmissions <= 0;
    }

    /**
     * Takes an acknowledgement.
     *
     * @param expected the peer has everything before this
     * @param held the slots of later datagrams that it has too
     * @param echo the newest transmission among all those
     * @return whether the window moved
     */
    public boolean onAck(int expected, long[] held, int echo, long now) {
        if (expected - oldest < 0 || isEmpty()) {
            return false;
        }
        boolean advanced = expected != oldest;
        flightBeforeAck = unacked.size();
        meters.level(Gauge.SEND_WINDOW).add(oldest - expected);
        for (; oldest != expected; oldest++) {
            acknowledge(Sequence.slot(oldest), echo, now);
        }
        for (int word = 0; word < held.length; word++) {
            for (long bits = held[word] & occupied[word]; bits != 0; bits &= bits - 1) {
                acknowledge(word * Long.SIZE + Long.numberOfTrailingZeros(bits), echo, now);
            }
        }
        if (echo - newestArrived > 0) {
            newestArrived = echo;
        }
        resendLost(now);
        return advanced;
    }

    /** When {@link #onTimer} is next due. */
    public long deadline() {
        Packet head = unacked.peek();
        if (head == null) {
            return Scheduler.NEVER;
        }
        return isOvertaken(head)
                ? head.sentAt + roundTrip.reorderingLimit()
                : Math.max(head.sentAt, timedOutAt) + roundTrip.timeout(backoff);
    }

    /** A timeout resends one datagram. Its acknowledgement then shows which others are lost. */
    public void onTimer(long now) {
        resendLost(now);
        Packet head = unacked.peek();
        if (head == null || now < deadline()) {
            return;
        }
        meters.count(backoff == 0 ? Counter.TAIL_PROBES : Counter.TIMEOUTS);
        if (++backoff == BLACKOUT) {
            congestion.onBlackout(head.sentAt, now);
        }
        timedOutAt = now;
        // A receiver with no room takes only the oldest, so that must not wait for its turn among the others.
        Packet first = lost.isEmpty() && backoff == 1 ? null : slots[Sequence.slot(oldest)];
        Packet again = first != null ? first : head;
        wire.lost(again.rail);
        resend(again, now);
    }

    /** Gives every packet back. The window is not used again. */
    public void abandon() {
        meters.level(Gauge.SEND_WINDOW).add(oldest - next);
        for (; oldest != next; oldest++) {
            free(Sequence.slot(oldest));
        }
    }

    private void acknowledge(int slot, int echo, long now) {
        Packet packet = slots[slot];
        if (packet == null) {
            return;
        }
        if (packet.transmission == echo) {
            roundTrip.sample(now - packet.sentAt);
        }
        // Otherwise an earlier copy may be the one that arrived, perhaps over another rail.
        if (packet.transmission == echo || !packet.resent) {
            wire.delivered(packet.rail);
            if (!isBehindOnRail(packet, 1)) {
                newestByRail[packet.rail] = packet.transmission;
            }
        }
        congestion.onAcknowledged(packet.sentAt, flightBeforeAck);
        backoff = 0;
        free(slot);
    }

    private void free(int slot) {
        Packet packet = slots[slot];
        if (packet != null) {
            slots[slot] = null;
            Sequence.flip(occupied, slot);
            meters.level(Gauge.UNACKED_QUEUE).add(-1);
            pool.give(packet);
        }
    }

    private boolean isOvertaken(Packet packet) {
        return newestArrived - packet.transmission > 0;
    }

    private boolean isBehindOnRail(Packet packet, int distance) {
        int behind = newestByRail[packet.rail] - packet.transmission;
        // The upper bound discards what a long-unused rail remembers from before the count wrapped.
        return behind >= distance && behind <= transmissions - packet.transmission;
    }

    private void resendLost(long now) {
        boolean found = false;
        for (Packet head = unacked.peek(); head != null && isOvertaken(head); head = unacked.peek()) {
            if (!isBehindOnRail(head, OVERTAKEN) && now - head.sentAt < roundTrip.reorderingLimit()) {
                break;
            }
            congestion.onLoss(head.sentAt, now);
            wire.lost(head.rail);
            lost.add(head.node);
            found = true;
        }
        // The first one goes at once, since all delivery waits for it; the rest obey the congestion window.
        for (Packet packet = lost.peek();
                packet != null && (found || unacked.size() < congestion.window());
                packet = lost.peek()) {
            found = false;
            meters.count(Counter.FAST_RETRANSMITS);
            resend(packet, now);
        }
    }

    private void resend(Packet packet, long now) {
        meters.count(Counter.RETRANSMITS);
        packet.resent = true;
        packet.node.unlink();
        packet.railNode.unlink();
        transmit(packet, now);
    }

    private void transmit(Packet packet, long now) {
        packet.transmission = ++transmissions;
        packet.sentAt = now;
        packet.rail = wire.nextRail();
        unacked.add(packet.node);
        wire.transmit(packet, packet.rail);
    }
}
