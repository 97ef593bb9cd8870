package dev.belay.dataplane.vc;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.channel.Channel;
import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.FrameWriter;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.transfer.Offer;
import dev.belay.dataplane.transfer.Reader;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The receiving end of a VC. Its stream positions keep the order {@code credit <= consumed <= shown <= arrived}. The
 * rank is shown nothing past the marker of a cut that it has yet to capture, even if the sender has continued.
 */
final class InboundVc extends Vc {
    record Marker(long cut, long position, long lanePosition) {}

    /** Markers of cuts that this rank has not captured, in stream order. */
    private final List<Marker> gates = new ArrayList<>(0);

    private final List<Recording> recordings = new ArrayList<>(0);
    private final LongArrayList unpausesOwed = new LongArrayList();

    private long arrived;
    private long shown;
    private long consumed;
    private long credit;
    private long creditSent;

    private long laneArrived;
    private boolean reading;
    private boolean laneDoneOwed;
    private boolean creditOwed;

    /** Its rank has moved here, so the sender may begin before where it is to go on from. */
    private boolean inherited;

    /** The position that the sender has asked to go on from. */
    private long claimed;

    InboundVc(Port port, int peer) {
        super(port, peer, true);
    }

    long consumed() {
        return consumed;
    }

    boolean hasArrived(Marker marker) {
        return arrived >= marker.position() && laneArrived >= marker.lanePosition();
    }

    /** Whether nothing more can arrive. */
    boolean isOver() {
        return error != null && !reading;
    }

    void inherit(long position) {
        arrived = shown = consumed = credit = creditSent = position;
        inherited = true;
    }

    void attach(Link from, long vc, long position) {
        link = from;
        id = vc;
        claimed = position;
    }

    /** The sender has moved, and its next process will connect. What has arrived stays. */
    void detach() {
        unschedule();
        port.router.forget(this);
        link = null;
        laneDoneOwed = false;
        unpausesOwed.clear();
    }

    /** Lifts the pause in which a VC begins. The port must have started, so that restored messages come first. */
    void accept() {
        if (link == null || error != null) {
            return;
        }
        // A process that was to move has run on past the cut.
        if (claimed > arrived || (claimed < arrived && !inherited)) {
            abort(VcError.PEER_RESTARTED);
            return;
        }
        inherited = false;
        creditOwed = arrived > 0;
        memory.listSource(peer);
        unpause(0);
    }

    /** Reads how far the rank has consumed. */
    void refresh() {
        long position = memory.consumed(peer);
        if (position < consumed || position > shown) {
            if (error == null) {
                abortForRing();
            }
        } else if (position != consumed) {
            consumed = position;
            advance();
        }
    }

    /** Starts to record for a cut that the rank has captured, and answers its marker if that came first. */
    void record(Recording recording) {
        recordings.add(recording);
        Marker marker = removeGate(recording.cut.id);
        if (marker != null) {
            recording.mark(marker);
            unpause(marker.cut());
        }
    }

    void release(long cut) {
        recordings.removeIf(recording -> recording.cut.id == cut);
        if (removeGate(cut) != null) {
            unpause(cut);
        }
        advance();
    }

    /** A collect must not wait for the rank to capture other cuts, so the sender continues, up to the gates. */
    void drain() {
        gates.forEach(gate -> unpause(gate.cut()));
    }

    /** Lets recordings catch up, and returns as credit what the rank has consumed and none of them still needs. */
    void advance() {
        long free = consumed;
        for (int i = 0; i < recordings.size(); i++) {
            recordings.get(i).advance();
            free = Math.min(free, recordings.get(i).neededFrom());
        }
        if (free > credit) {
            credit = free;
            schedule();
        }
    }

    @Override
    boolean onFrame(Frame frame) {
        switch (frame.type()) {
            case DATA -> {
                return onData(frame);
            }
            case MARKER -> {
                return onMarker(new Marker(frame.field(0), frame.field(1), frame.field(2)));
            }
            case LANE_OFFER -> {
                return onOffer(new Offer(frame), frame.field(FrameType.OFFER_FIELDS));
            }
            case RELEASE -> removeGate(frame.field(0));
            case CLOSE -> end(VcError.of(frame.field(0)));
            default -> {
                return false;
            }
        }
        return true;
    }

    @Override
    protected boolean writeTo(FrameWriter out) {
        // Credit comes first: to a sender that connects again, it says where to go on from.
        if (creditOwed || creditSent != credit) {
            if (!out.write(FrameType.CREDIT, id, credit)) {
                return false;
            }
            creditSent = credit;
            creditOwed = false;
        }
        for (int last = unpausesOwed.size() - 1; last >= 0; last--) {
            if (!out.write(FrameType.UNPAUSE, id, unpausesOwed.getLong(last))) {
                return false;
            }
            unpausesOwed.removeAt(last);
        }
        if (laneDoneOwed && out.begin(FrameType.LANE_DONE, id)) {
            laneDoneOwed = false;
        }
        return !laneDoneOwed;
    }

    @Override
    FrameType farewell() {
        return port.farewellTo(peer);
    }

    @Override
    void onEnded(VcError why) {
        show();
        advance();
    }

    private boolean onData(Frame frame) {
        int length = frame.bodyLength();
        if (arrived + length - creditSent > ring.byteSize()) {
            return false;
        }
        long at = ringOffset(arrived);
        long first = Math.min(length, ring.byteSize() - at);
        MemorySegment.copy(frame.buffer(), frame.bodyOffset(), ring, at, first);
        MemorySegment.copy(frame.buffer(), frame.bodyOffset() + first, ring, 0, length - first);
        arrived += length;
        requireNonNull(link).meters().count(Counter.MESSAGE_BYTES_RECEIVED, length);
        show();
        advance();
        return true;
    }

    private boolean onMarker(Marker marker) {
        long least =
                gates.isEmpty() ? arrived : Math.max(arrived, gates.getLast().position());
        if (marker.cut() == 0 || marker.position() < least || gates.size() >= Port.MAX_CUTS) {
            return false;
        }
        boolean captured = false;
        boolean draining = false;
        for (Recording recording : recordings) {
            draining |= recording.isAwaited();
            if (recording.cut.id == marker.cut()) {
                captured = true;
                recording.mark(marker);
            }
        }
        boolean gated = !captured && !port.wasReleased(marker.cut());
        if (gated) {
            gates.add(marker);
        }
        if (!gated || draining) {
            unpause(marker.cut());
        }
        advance();
        return true;
    }

    private boolean onOffer(Offer offer, long start) {
        if (reading || start < laneArrived || !Lane.fits(start, offer.length())) {
            return false;
        }
        reading = true;
        port.hold();
        long at = Lane.offset(start);
        long end = start + offer.length();
        Consumer<IOException> onFailure = failure -> onRead(end, String.valueOf(failure.getMessage()));
        Consumer<Region> read = link instanceof Channel channel
                ? region -> port.router.reader.read(
                        channel, offer, region, at, Reader.Patience.MESSAGE, failure -> onRead(end, failure))
                : region -> copyLane(region.memory().asSlice(at, offer.length()), at, end, onFailure);
        lane.cover(Lane.offset(end), read, onFailure);
        return true;
    }

    /** From a sender on this node. */
    private void copyLane(MemorySegment into, long at, long end, Consumer<IOException> onFailure) {
        OutboundVc source = port.router.outbound(id);
        if (source == null) {
            onRead(end, "the sender has left");
            return;
        }
        source.port.block(
                () -> {
                    source.memory.file.read(source.memory.laneAt(port.rank, false) + at, into);
                    return into;
                },
                copied -> onRead(end, null),
                onFailure);
    }

    /** A read that outlives its VC is not trusted: the sender may have let go of the memory. */
    private void onRead(long end, @Nullable String failure) {
        reading = false;
        if (error == null && failure != null) {
            abortForRead(failure);
        } else if (error == null) {
            laneArrived = end;
            memory.laneArrived(peer, end);
            laneDoneOwed = true;
            schedule();
            port.wakeRank();
        }
        advance();
        port.drop();
    }

    private @Nullable Marker removeGate(long cut) {
        for (int i = 0; i < gates.size(); i++) {
            if (gates.get(i).cut() == cut) {
                Marker marker = gates.remove(i);
                show();
                return marker;
            }
        }
        return null;
    }

    private void unpause(long cut) {
        if (error == null && !unpausesOwed.containsLong(cut)) {
            unpausesOwed.addLong(cut);
            schedule();
        }
    }

    /** An error is shown only after every message that came before it. */
    private void show() {
        shown = gates.isEmpty() ? arrived : Math.min(arrived, gates.getFirst().position());
        memory.arrived(peer, shown);
        if (error != null && shown == arrived) {
            memory.receiveError(peer, error);
        }
        port.wakeRank();
    }
}
