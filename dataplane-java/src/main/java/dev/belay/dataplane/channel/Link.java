package dev.belay.dataplane.channel;

import dev.belay.dataplane.cycle.Chain;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.stats.Meters;
import java.lang.foreign.MemorySegment;

/** Carries frames once and in order, until it is lost. */
public abstract sealed class Link permits Channel, Loopback {
    public enum Loss {
        SILENT("does not answer"),
        UNREACHABLE("cannot be reached over this fabric; the log says why"),
        GONE("has left the cluster"),
        RESTARTED("was restarted"),
        STARTED_OVER("lost contact with this node and started over");

        private final String words;

        Loss(String words) {
            this.words = words;
        }

        /** To follow the node's name. */
        public String words() {
            return words;
        }
    }

    final Chain<FrameSource> extensionWindow;

    private final String node;
    private final Meters meters;
    private final LinkListener listener;

    Link(String node, Meters meters, LinkListener listener) {
        this.node = node;
        this.meters = meters;
        this.listener = listener;
        extensionWindow = new Chain<>(meters.level(Gauge.EXTENSION_WINDOW));
    }

    public final String node() {
        return node;
    }

    public final Meters meters() {
        return meters;
    }

    /** Has the source asked for its frames as soon as the send window allows. Does nothing once the link is lost. */
    public abstract void schedule(FrameSource source);

    /** Sends one frame, for something that keeps no state to send it from. */
    public final void send(FrameType type, long id, long... fields) {
        schedule(new FrameSource() {
            @Override
            protected boolean writeTo(FrameWriter out) {
                boolean fits = out.begin(type, id);
                for (int i = 0; fits && i < fields.length; i++) {
                    out.field(fields[i]);
                }
                return fits;
            }
        });
    }

    /** Fills one datagram. A source that fills it goes to the back, so that a busy VC holds up nothing else. */
    final void fill(FrameWriter out) {
        for (FrameSource source = extensionWindow.poll(); source != null; source = extensionWindow.poll()) {
            if (!source.writeTo(out)) {
                extensionWindow.add(source.node);
                return;
            }
        }
    }

    final void deliver(Frame frame, MemorySegment buffer, long offset, int length) {
        long end = offset + length;
        for (long at = offset; at < end; at = frame.bodyOffset() + frame.bodyLength()) {
            if (!frame.wrap(buffer, at, end)) {
                meters.count(Counter.DROPPED_MALFORMED);
                return;
            }
            listener.onFrame(this, frame);
        }
    }
}
