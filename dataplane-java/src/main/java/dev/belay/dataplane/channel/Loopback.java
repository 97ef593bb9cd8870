package dev.belay.dataplane.channel;

import dev.belay.dataplane.stats.Meters;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;

/** The link between ranks of one node: the same frames, with no fabric beneath them. */
final class Loopback extends Link {
    private static final int BATCH_BYTES = 32 << 10;
    private static final int BATCHES_PER_CYCLE = 16;

    private final MemorySegment batch = Arena.ofAuto().allocate(BATCH_BYTES, Long.BYTES);
    private final FrameWriter writer = new FrameWriter();
    private final Frame frame = new Frame();

    Loopback(Meters meters, LinkListener listener) {
        super("this node", meters, listener);
    }

    @Override
    public void schedule(FrameSource source) {
        extensionWindow.add(source.node);
    }

    int pump() {
        int batches = 0;
        for (; batches < BATCHES_PER_CYCLE && !extensionWindow.isEmpty(); batches++) {
            writer.wrap(batch, BATCH_BYTES);
            fill(writer);
            deliver(frame, batch, 0, writer.length());
        }
        return batches;
    }
}
