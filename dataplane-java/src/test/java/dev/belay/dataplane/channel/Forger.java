package dev.belay.dataplane.channel;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;

/** Writes datagrams that pass the checksum, with whatever a test wants in them. */
public record Forger(long receiverKey, long senderKey) {
    public static final int DATA = Datagram.DATA;
    public static final int BITMAP_BYTES = Datagram.ACK_BYTES - Datagram.HEADER_BYTES;

    /** The numbers in a datagram's header. */
    public record Header(int flags, int session, int sequence, int transmission, int expected, int echo) {
        public static Header of(byte[] bytes) {
            Datagram datagram = new Datagram().wrap(MemorySegment.ofArray(bytes), 0, bytes.length);
            return new Header(
                    datagram.has(DATA) ? DATA : 0,
                    datagram.session(),
                    datagram.sequence(),
                    datagram.transmission(),
                    datagram.expected(),
                    datagram.echo());
        }
    }

    public byte[] datagram(Header header, byte[] payload) {
        byte[] bytes = new byte[Datagram.HEADER_BYTES + payload.length];
        System.arraycopy(payload, 0, bytes, Datagram.HEADER_BYTES, payload.length);
        Datagram datagram = new Datagram().wrap(MemorySegment.ofArray(bytes), 0, bytes.length);
        datagram.address(header.flags, receiverKey, senderKey, header.session);
        datagram.number(header.sequence, header.transmission, header.expected, header.echo);
        datagram.seal();
        return bytes;
    }

    public static int fields(FrameType type) {
        return type.bodyBytes / Long.BYTES;
    }

    public static byte[] frame(FrameType type, long id, long... fields) {
        byte[] bytes = new byte[Frame.HEADER_BYTES + type.bodyBytes];
        FrameWriter out = writer(bytes);
        out.begin(type, id);
        Arrays.stream(fields).forEach(out::field);
        return bytes;
    }

    public static byte[] data(long id, MemorySegment stream) {
        byte[] bytes = new byte[Frame.HEADER_BYTES + (int) stream.byteSize()];
        writer(bytes).data(id, stream, 0, stream.byteSize());
        return bytes;
    }

    private static FrameWriter writer(byte[] bytes) {
        FrameWriter out = new FrameWriter();
        out.wrap(MemorySegment.ofArray(bytes), bytes.length);
        return out;
    }
}
