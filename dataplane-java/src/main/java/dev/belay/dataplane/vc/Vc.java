package dev.belay.dataplane.vc;

import dev.belay.dataplane.channel.Frame;
import dev.belay.dataplane.channel.FrameSource;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.channel.Link;
import dev.belay.dataplane.stats.Counter;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the two ends of a VC share. */
abstract sealed class Vc extends FrameSource permits OutboundVc, InboundVc {
    private static final Logger LOG = LoggerFactory.getLogger(Vc.class);

    final Port port;
    final PortMemory memory;
    final int peer;
    final MemorySegment ring;
    final Lane lane;

    /** Chosen by the sender's agent, which never uses one twice. */
    long id;

    @Nullable
    Link link;

    /** Why it ended, if it has. */
    @Nullable
    VcError error;

    Vc(Port port, int peer, boolean inbound) {
        this.port = port;
        this.peer = peer;
        memory = port.memory;
        ring = memory.ring(peer, inbound);
        lane = new Lane(port, memory.laneAt(peer, inbound));
    }

    /** Takes a frame from the other end. Returns false if that end could not have sent it. */
    abstract boolean onFrame(Frame frame);

    /** The frame that tells the other end of an error. */
    abstract FrameType farewell();

    abstract void onEnded(VcError why);

    final boolean isOverOther(@Nullable Link other) {
        return error == null && link != null && !link.equals(other);
    }

    final void schedule() {
        if (link != null && error == null) {
            link.schedule(this);
        }
    }

    final long ringOffset(long position) {
        return position & (ring.byteSize() - 1);
    }

    /** Ends the VC here and at the other end. */
    final void abort(VcError why) {
        if (error == null && link != null) {
            link.send(farewell(), id, why.code);
        }
        end(why);
    }

    final void abortForRing() {
        port.router.meters.count(Counter.RING_FAULTS);
        abort(VcError.CORRUPT);
    }

    final void abortForRead(@Nullable String why) {
        port.router.scheduler.log(
                () -> LOG.warn("Large messages between ranks {} and {} cannot be moved: {}", port.rank, peer, why));
        abort(VcError.READ_FAILED);
    }

    final void end(VcError why) {
        if (error != null) {
            return;
        }
        error = why;
        if (why != VcError.RANK_LEFT) {
            port.router.meters.count(Counter.VC_ERRORS);
            port.onFault(peer);
        }
        unschedule();
        port.router.forget(this);
        onEnded(why);
        port.wakeRank();
    }
}
