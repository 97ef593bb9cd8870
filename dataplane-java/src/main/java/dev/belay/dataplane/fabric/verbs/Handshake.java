package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.verbs.QueuePair.Connection;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A message that sets up or ends an RC connection. The puller repeats REQUEST until it has an ACCEPT, and the holder
 * answers each repeat alike. CLOSE is sent once: if it is lost, the holder's end waits to be replaced or evicted.
 *
 * <pre>
 * | 0 magic and version | 4 kind | 8 credentials | 32 place | 36 attempt | 44 queue pair | 48 sequence | 52 MTU
 * | 56 reads | 60 probe address | 68 probe key | 72
 * </pre>
 *
 * @param place the index of the puller's connection; a later attempt in one place replaces an earlier one
 * @param terms with the sender's queue pair. The puller offers the rest, and the holder may lower MTU and reads.
 * @param probeAddress in an ACCEPT, a few bytes that the puller reads first, to prove the connection
 */
record Handshake(
        Kind kind,
        Credentials credentials,
        int place,
        long attempt,
        Connection terms,
        long probeAddress,
        int probeKey) {
    static final int BYTES = 72;
    private static final int MAGIC = 0x424C_4801;

    enum Kind {
        REQUEST(1),
        ACCEPT(2),
        CLOSE(3);

        private final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    /** Null unless the bytes are a well-formed message. */
    static @Nullable Handshake readFrom(ByteBuffer in) {
        if (in.remaining() != BYTES || in.getInt() != MAGIC) {
            return null;
        }
        int code = in.getInt();
        for (Kind kind : Kind.values()) {
            if (kind.code == code) {
                var message = new Handshake(
                        kind,
                        Credentials.readFrom(in),
                        in.getInt(),
                        in.getLong(),
                        new Connection(in.getInt(), in.getInt(), in.getInt(), in.getInt()),
                        in.getLong(),
                        in.getInt());
                return isValid(message.terms) ? message : null;
            }
        }
        return null;
    }

    private static boolean isValid(Connection terms) {
        return ((terms.queuePair() | terms.sequence()) & ~RailAddress.MAX_24_BITS) == 0
                && Integer.bitCount(terms.mtuBytes()) == 1
                && terms.mtuBytes() >= 256
                && terms.mtuBytes() <= RailAddress.MAX_MTU_BYTES
                && terms.reads() > 0;
    }

    void writeTo(ByteBuffer out) {
        credentials.writeTo(out.putInt(MAGIC).putInt(kind.code)).putInt(place).putLong(attempt);
        out.putInt(terms.queuePair())
                .putInt(terms.sequence())
                .putInt(terms.mtuBytes())
                .putInt(terms.reads());
        out.putLong(probeAddress).putInt(probeKey);
    }

    Handshake toClose() {
        return new Handshake(Kind.CLOSE, credentials, place, attempt, terms, 0, 0);
    }
}
