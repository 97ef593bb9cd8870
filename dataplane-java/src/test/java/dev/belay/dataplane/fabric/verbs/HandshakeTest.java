package dev.belay.dataplane.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.verbs.QueuePair.Connection;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

class HandshakeTest {
    private static final Connection GOOD = new Connection(17, 99, 1024, 16);

    @Test
    void comesBackAsItWasWritten() {
        assertThat(Handshake.readFrom(encode(GOOD))).isEqualTo(message(GOOD));
    }

    @Test
    void isDroppedIfTruncatedOrOfAnUnknownKind() {
        for (int length = 0; length < Handshake.BYTES; length++) {
            assertThat(Handshake.readFrom(encode(GOOD).limit(length))).isNull();
        }
        assertThat(Handshake.readFrom(encode(GOOD).putInt(0, 0))).isNull();
        assertThat(Handshake.readFrom(encode(GOOD).putInt(4, 9))).isNull();
    }

    @Test
    void isDroppedIfNoQueuePairCouldTakeItsTerms() {
        for (Connection bad : List.of(
                new Connection(1 << 24, 99, 1024, 16),
                new Connection(17, -1, 1024, 16),
                new Connection(17, 99, 1500, 16),
                new Connection(17, 99, 8192, 16),
                new Connection(17, 99, 1024, 0))) {
            assertThat(Handshake.readFrom(encode(bad))).isNull();
        }
    }

    private static Handshake message(Connection terms) {
        return new Handshake(Handshake.Kind.ACCEPT, new Credentials(1, 2, 3), 4, 5, terms, 6, 7);
    }

    private static ByteBuffer encode(Connection terms) {
        ByteBuffer buffer = ByteBuffer.allocate(Handshake.BYTES);
        message(terms).writeTo(buffer);
        return buffer.flip();
    }
}
