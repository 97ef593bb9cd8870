package dev.belay.dataplane.channel;

import static dev.belay.dataplane.channel.LittleEndian.INT;
import static dev.belay.dataplane.channel.LittleEndian.LONG;

import dev.belay.dataplane.reliability.Sequence;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;

/**
 * A flyweight over one datagram.
 *
 * <pre>
 *  0 CRC32C of the rest   4 version, flags   8 receiver's key            16 sender's key
 * 24 session             28 sequence        32 transmission   36 expected   40 echo
 * 44 frames if DATA, and otherwise the bitmap of held datagrams
 * </pre>
 */
final class Datagram {
    static final int HEADER_BYTES = 44;
    static final int ACK_BYTES = HEADER_BYTES + Sequence.BITMAP_WORDS * Long.BYTES;

    static final int DATA = 1;
    /** The sender's window is filling: do not delay the acknowledgement. */
    static final int ACK_NOW = 2;
    /** Asks for a PONG on the same rail. */
    static final int PING = 4;

    static final int PONG = 8;

    private static final int VERSION = 1;
    private static final int KIND = 4;
    private static final int RECEIVER = 8;
    private static final int SENDER = 16;
    private static final int SESSION = 24;
    private static final int SEQUENCE = 28;
    private static final int TRANSMISSION = 32;
    private static final int EXPECTED = 36;
    private static final int ECHO = 40;

    private final CRC32C crc = new CRC32C();
    private MemorySegment buffer = MemorySegment.NULL;
    private ByteBuffer view = ByteBuffer.allocate(0);
    private long offset;
    private int length;

    Datagram wrap(MemorySegment buffer, long offset, int length) {
        if (!buffer.equals(this.buffer) || buffer.byteSize() != this.buffer.byteSize()) {
            this.buffer = buffer;
            view = buffer.asByteBuffer();
        }
        this.offset = offset;
        this.length = length;
        return this;
    }

    /** Must hold before any field is read. */
    boolean isWhole() {
        return length >= HEADER_BYTES
                && buffer.get(INT, offset + KIND) >>> 16 == VERSION
                && (has(DATA) || length == ACK_BYTES)
                && buffer.get(INT, offset) == checksum();
    }

    boolean has(int flag) {
        return (buffer.get(INT, offset + KIND) & flag) != 0;
    }

    long receiver() {
        return buffer.get(LONG, offset + RECEIVER);
    }

    long sender() {
        return buffer.get(LONG, offset + SENDER);
    }

    int session() {
        return buffer.get(INT, offset + SESSION);
    }

    int sequence() {
        return buffer.get(INT, offset + SEQUENCE);
    }

    int transmission() {
        return buffer.get(INT, offset + TRANSMISSION);
    }

    int expected() {
        return buffer.get(INT, offset + EXPECTED);
    }

    int echo() {
        return buffer.get(INT, offset + ECHO);
    }

    long held(int word) {
        return has(DATA) ? 0 : buffer.get(LONG, payloadOffset() + (long) word * Long.BYTES);
    }

    MemorySegment buffer() {
        return buffer;
    }

    long payloadOffset() {
        return offset + HEADER_BYTES;
    }

    int payloadLength() {
        return length - HEADER_BYTES;
    }

    void address(int flags, long receiver, long sender, int session) {
        buffer.set(INT, offset + KIND, VERSION << 16 | flags);
        buffer.set(LONG, offset + RECEIVER, receiver);
        buffer.set(LONG, offset + SENDER, sender);
        buffer.set(INT, offset + SESSION, session);
    }

    void number(int sequence, int transmission, int expected, int echo) {
        buffer.set(INT, offset + SEQUENCE, sequence);
        buffer.set(INT, offset + TRANSMISSION, transmission);
        buffer.set(INT, offset + EXPECTED, expected);
        buffer.set(INT, offset + ECHO, echo);
    }

    void held(int word, long bits) {
        buffer.set(LONG, payloadOffset() + (long) word * Long.BYTES, bits);
    }

    void seal() {
        buffer.set(INT, offset, checksum());
    }

    private int checksum() {
        crc.reset();
        crc.update(view.limit((int) offset + length).position((int) offset + KIND));
        return (int) crc.getValue();
    }
}
