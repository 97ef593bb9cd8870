package dev.belay.dataplane.vc;

import static java.util.Objects.requireNonNull;

import dev.belay.dataplane.channel.Channel;
import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.FrameWriter;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.transfer.Offer;
import java.util.ArrayList;
import java.util.List;
import org.agrona.collections.LongArrayList;
import org.jspecify.annotations.Nullable;

/**
 * The sending end of a VC. Its stream positions keep the order {@code credit <= posted <= sent}. While it is paused,
 * the part of the ring past the marker is its paused queue.
 */
final class OutboundVc extends Vc {
    /** One open cut. The VC continues past it once the receiver has answered its marker. */
    private static final class Pause {
        final long cut;
        final long position;
        final long lanePosition;
        boolean marked;
        boolean lifted;

        Pause(long cut, long position, long lanePosition) {
            this.cut = cut;
            this.position = position;
            this.lanePosition = lanePosition;
        }
    }

    private enum LaneState {
        IDLE,
        REGISTERING,
        TO_OFFER,
        OFFERED
    }

    final Chain.Node<OutboundVc> retryNode = new Chain.Node<>(this);

    private final List<Pause> pauses = new ArrayList<>(0);
    private final LongArrayList releasesOwed = new LongArrayList();
    private boolean connectOwed;
    private boolean connected;
    private boolean closing;

    private long sent;
    private long posted;
    private long credit;
    private long pausedAt = Long.MAX_VALUE;
    private long pausedBytes;

    private LaneState laneState = LaneState.IDLE;
    private long laneSent;
    private long offerStart;
    private long offerEnd;
    private @Nullable Region offered;

    OutboundVc(Port port, int peer, long id) {
        super(port, peer, false);
        this.id = id;
    }

    VcState state() {
        if (error != null) {
            return error == VcError.RANK_LEFT ? VcState.DISCONNECTED : VcState.ERROR;
        }
        return connected ? VcState.CONNECTED : VcState.DISCONNECTED;
    }

    long sent() {
        return sent;
    }

    long laneSent() {
        return laneSent;
    }

    void inherit(long position, long lanePosition) {
        sent = posted = position;
        credit = memory.leastCredit(position);
        laneSent = offerEnd = lanePosition;
    }

    /**
     * The receiver has moved. It consumed nothing after its capture, so the ring and the lane still have all that its
     * next process lacks.
     */
    void rewind() {
        unschedule();
        port.router.forget(this);
        id = port.router.nextId();
        link = null;
        connected = false;
        posted = credit;
        for (Pause pause : pauses) {
            pause.marked = false;
            pause.lifted = false;
        }
        if (laneState == LaneState.REGISTERING) {
            offerStart = offerEnd - Lane.offset(offerEnd);
        } else {
            laneState = LaneState.IDLE;
            offerEnd = 0;
        }
        repause();
        port.router.add(this);
    }

    void connectOver(Link found) {
        link = found;
        connectOwed = true;
        schedule();
    }

    /** A VC that has carried nothing may outlive a peer's restart, which the route can announce first. */
    void onLost(Link.Loss loss) {
        if (connected || loss == Link.Loss.SILENT || loss == Link.Loss.UNREACHABLE) {
            end(VcError.of(loss));
        } else {
            retry();
        }
    }

    /** Reads how far the rank has written. */
    void refresh() {
        long position = memory.sent(peer);
        long lanePosition = memory.laneSent(peer);
        if (position < sent || position - credit > ring.byteSize() || lanePosition < laneSent) {
            if (error == null) {
                abortForRing();
            }
        } else if (position != sent || lanePosition != laneSent) {
            sent = position;
            laneSent = lanePosition;
            proceed();
        }
    }

    /** Pauses where the rank has written up to. */
    void pause(long cut) {
        pauses.add(new Pause(cut, sent, laneSent));
        repause();
    }

    void release(long cut) {
        for (Pause pause : pauses) {
            if (pause.cut == cut && pause.marked) {
                releasesOwed.addLong(cut);
            }
        }
        pauses.removeIf(pause -> pause.cut == cut);
        repause();
    }

    /** Ends the VC once all that was sent has left. */
    void close() {
        closing = true;
        if (sent == 0) {
            abort(VcError.RANK_LEFT);
        }
        schedule();
    }

    @Override
    boolean onFrame(Frame frame) {
        switch (frame.type()) {
            case CREDIT -> {
                long position = frame.field(0);
                if (position < credit || position > (connected ? posted : sent)) {
                    return false;
                }
                if (position > posted) {
                    posted = position;
                    pauses.removeIf(pause -> pause.position < position);
                }
                credit = position;
                memory.credit(peer, credit);
                port.wakeRank();
            }
            case UNPAUSE -> unpause(frame.field(0));
            case REFUSE -> {
                if (connected) {
                    return false;
                }
                retry();
            }
            case LANE_DONE -> {
                if (laneState != LaneState.OFFERED) {
                    return false;
                }
                laneState = LaneState.IDLE;
                proceed();
            }
            case RESET -> end(VcError.of(frame.field(0)));
            case LEFT -> {
                end(VcError.RANK_LEFT);
                port.inbound(peer).end(VcError.RANK_LEFT);
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    @Override
    protected boolean writeTo(FrameWriter out) {
        if (connectOwed) {
            if (!out.begin(FrameType.CONNECT, id)) {
                return false;
            }
            out.field(port.incarnation.id)
                    .field(port.rank)
                    .field(peer)
                    .field(ring.byteSize())
                    .field(posted);
            connectOwed = false;
        }
        if (!connected) {
            return true;
        }
        if (!writeCuts(out) || !writeOffer(out) || !writeData(out)) {
            return false;
        }
        if (closing && posted == sent && laneState == LaneState.IDLE) {
            if (!out.write(FrameType.CLOSE, id, VcError.RANK_LEFT.code)) {
                return false;
            }
            end(VcError.RANK_LEFT);
        }
        return true;
    }

    @Override
    FrameType farewell() {
        return FrameType.CLOSE;
    }

    @Override
    void onEnded(VcError why) {
        retryNode.unlink();
        memory.sendError(peer, why);
        measurePausedQueue();
        port.onOutboundEnded();
    }

    private void retry() {
        unschedule();
        link = null;
        port.router.retry(this);
    }

    private void unpause(long cut) {
        connected |= cut == 0;
        for (Pause pause : pauses) {
            pause.lifted |= pause.cut == cut;
        }
        repause();
    }

    private void repause() {
        pausedAt = Long.MAX_VALUE;
        for (Pause pause : pauses) {
            pausedAt = pause.lifted ? pausedAt : Math.min(pausedAt, pause.position);
        }
        proceed();
    }

    /** Continues with whatever is no longer held back. */
    private void proceed() {
        measurePausedQueue();
        if (connected && error == null) {
            if (laneState == LaneState.IDLE && laneSent != offerEnd) {
                prepareOffer();
            }
            schedule();
        }
    }

    private void measurePausedQueue() {
        long bytes = error != null ? 0 : sent - Math.min(sent, connected ? pausedAt : 0);
        if (bytes != pausedBytes) {
            port.router.meters.level(Gauge.PAUSED_QUEUE).add(bytes - pausedBytes);
            pausedBytes = bytes;
        }
    }

    /** Large messages are not paused: the receiver finds them only through their records, which are. */
    private void prepareOffer() {
        offerStart = Math.max(offerEnd, laneSent - Lane.offset(laneSent));
        offerEnd = laneSent;
        if (!Lane.fits(offerStart, offerEnd - offerStart)) {
            abortForRing();
        } else if (link instanceof Channel) {
            laneState = LaneState.REGISTERING;
            lane.cover(Lane.offset(offerEnd), this::onRegistered, failure -> abortForRead(failure.getMessage()));
        } else {
            laneState = LaneState.TO_OFFER;
        }
    }

    private void onRegistered(Region region) {
        offered = region;
        laneState = LaneState.TO_OFFER;
        schedule();
    }

    /** Releases go first, so that the receiver never knows of more cuts than may be open. */
    private boolean writeCuts(FrameWriter out) {
        for (int last = releasesOwed.size() - 1; last >= 0; last--) {
            if (!out.write(FrameType.RELEASE, id, releasesOwed.getLong(last))) {
                return false;
            }
            releasesOwed.removeAt(last);
        }
        for (int i = 0; i < pauses.size(); i++) {
            Pause pause = pauses.get(i);
            if (!pause.marked) {
                if (!out.begin(FrameType.MARKER, id)) {
                    return false;
                }
                out.field(pause.cut).field(pause.position).field(pause.lanePosition);
                pause.marked = true;
            }
        }
        return true;
    }

    private boolean writeOffer(FrameWriter out) {
        if (laneState != LaneState.TO_OFFER) {
            return true;
        }
        if (!out.begin(FrameType.LANE_OFFER, id)) {
            return false;
        }
        Offer.write(out, offered, Lane.offset(offerStart), offerEnd - offerStart, port.router.fabric.rails());
        out.field(offerStart);
        laneState = LaneState.OFFERED;
        requireNonNull(link).meters().count(Counter.RENDEZVOUS);
        return true;
    }

    private boolean writeData(FrameWriter out) {
        long limit = Math.min(sent, pausedAt);
        while (posted < limit) {
            long at = ringOffset(posted);
            int taken = out.data(id, ring, at, Math.min(limit - posted, ring.byteSize() - at));
            if (taken == 0) {
                return false;
            }
            posted += taken;
            requireNonNull(link).meters().count(Counter.MESSAGE_BYTES_SENT, taken);
        }
        return true;
    }
}
