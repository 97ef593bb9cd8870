package dev.belay.dataplane.channel;

import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.PeerPath;
import dev.belay.dataplane.reliability.Packet;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Level;
import dev.belay.dataplane.stats.Meters;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The sending side of the fabric, with an extension send queue for each rail whose work requests run out. */
final class Transmitter {
    private final Fabric fabric;
    private final Datagram datagram = new Datagram();
    private final List<Chain<Packet>> extensionSendQueues = new ArrayList<>();
    private final Level queued;

    Transmitter(Fabric fabric, Meters meters) {
        this.fabric = fabric;
        queued = meters.level(Gauge.EXTENSION_SEND_QUEUE);
        for (int rail = 0; rail < fabric.rails(); rail++) {
            extensionSendQueues.add(new Chain<>(queued));
        }
    }

    /** The rail's next datagram, to be filled and passed to {@link #send}; null without a work request. */
    @Nullable
    Datagram claim(int rail, int length) {
        long offset = fabric.claim(rail);
        return offset == Fabric.NO_BUFFER ? null : datagram.wrap(fabric.sendBuffers(), offset, length);
    }

    void send(PeerPath path, int rail) {
        datagram.seal();
        fabric.send(path, rail, Datagram.HEADER_BYTES + datagram.payloadLength());
    }

    void transmit(Packet packet, int rail) {
        Chain<Packet> queue = extensionSendQueues.get(rail);
        if (!queue.isEmpty() || !packet.wire().tryTransmit(packet, rail)) {
            queue.add(packet.railNode);
        }
    }

    /** Sends what waited, as far as work requests allow. */
    int drain() {
        int sent = 0;
        for (int rail = 0; isBackedUp() && rail < extensionSendQueues.size(); rail++) {
            Chain<Packet> queue = extensionSendQueues.get(rail);
            for (Packet head = queue.peek(); head != null && head.wire().tryTransmit(head, rail); head = queue.peek()) {
                head.railNode.unlink();
                sent++;
            }
        }
        return sent;
    }

    boolean isBackedUp() {
        return queued.depth() > 0;
    }
}
