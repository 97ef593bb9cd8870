package dev.belay.dataplane.channel;

import static dev.belay.dataplane.channel.LittleEndian.INT;
import static dev.belay.dataplane.channel.LittleEndian.LONG;

import java.lang.foreign.MemorySegment;

/**
 * A flyweight over one received frame.
 *
 * <pre>
 * 0 type (8 bits), body length (24 bits)   4 id   12 body
 * </pre>
 */
public final class Frame {
    static final int HEADER_BYTES = 12;

    private MemorySegment buffer = MemorySegment.NULL;
    private FrameType type = FrameType.DATA;
    private long body;
    private int length;

    /** Moves to the frame at the offset, unless it is unknown, of the wrong size, or runs past the end. */
    boolean wrap(MemorySegment buffer, long offset, long end) {
        if (end - offset < HEADER_BYTES) {
            return false;
        }
        int head = buffer.get(INT, offset);
        FrameType found = FrameType.of(head >>> 24);
        this.buffer = buffer;
        body = offset + HEADER_BYTES;
        length = head & 0xFF_FFFF;
        if (found == null || length > end - body || (found != FrameType.DATA && length != found.bodyBytes)) {
            return false;
        }
        type = found;
        return true;
    }

    public FrameType type() {
        return type;
    }

    public long id() {
        return buffer.get(LONG, body - Long.BYTES);
    }

    public long field(int index) {
        return buffer.get(LONG, body + (long) index * Long.BYTES);
    }

    public MemorySegment buffer() {
        return buffer;
    }

    public long bodyOffset() {
        return body;
    }

    public int bodyLength() {
        return length;
    }
}
