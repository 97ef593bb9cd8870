package dev.belay.dataplane.channel;

import static dev.belay.dataplane.channel.LittleEndian.INT;
import static dev.belay.dataplane.channel.LittleEndian.LONG;

import java.lang.foreign.MemorySegment;

/** Packs frames into one datagram. See {@link Frame} for their layout. */
public final class FrameWriter {
    private MemorySegment buffer = MemorySegment.NULL;
    private int capacity;
    private int length;

    void wrap(MemorySegment buffer, int capacity) {
        this.buffer = buffer;
        this.capacity = capacity;
        length = 0;
    }

    int length() {
        return length;
    }

    /** Starts a frame, if it fits. The caller then adds each of its fields. */
    public boolean begin(FrameType type, long id) {
        if (type.bodyBytes > room()) {
            return false;
        }
        header(type, id, type.bodyBytes);
        return true;
    }

    public FrameWriter field(long value) {
        buffer.set(LONG, length, value);
        length += Long.BYTES;
        return this;
    }

    /** Writes a frame of one field, if it fits. */
    public boolean write(FrameType type, long id, long value) {
        boolean fits = begin(type, id);
        if (fits) {
            field(value);
        }
        return fits;
    }

    /** Writes as many of the bytes as fit, as one DATA frame, and returns how many. */
    public int data(long id, MemorySegment source, long offset, long bytes) {
        int taken = (int) Math.min(bytes, room());
        if (taken <= 0) {
            return 0;
        }
        header(FrameType.DATA, id, taken);
        MemorySegment.copy(source, offset, buffer, length, taken);
        length += taken;
        return taken;
    }

    private int room() {
        return capacity - length - Frame.HEADER_BYTES;
    }

    private void header(FrameType type, long id, int bodyBytes) {
        buffer.set(INT, length, type.code << 24 | bodyBytes);
        buffer.set(LONG, length + Integer.BYTES, id);
        length += Frame.HEADER_BYTES;
    }
}
