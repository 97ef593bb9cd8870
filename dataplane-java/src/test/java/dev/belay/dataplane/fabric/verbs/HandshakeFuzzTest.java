package dev.belay.dataplane.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.testing.Fuzzer;
import dev.belay.dataplane.verbs.QueuePair.Connection;
import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

/** A handshake is dropped, or is exactly what a peer would write, with terms that a queue pair can take. */
public class HandshakeFuzzTest {
    @Test
    void fuzz() throws Exception {
        var terms = new Connection(17, 99, 1024, 16);
        Fuzzer.run(
                getClass(),
                50_000,
                bytes(new Handshake(Handshake.Kind.REQUEST, new Credentials(1, 2, 3), 4, 5, terms, 6, 7)));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        Handshake message = Handshake.readFrom(ByteBuffer.wrap(input));
        if (message != null) {
            assertThat(bytes(message)).isEqualTo(input);
            assertThat(message.terms().queuePair()).isBetween(0, 0xFF_FFFF);
            assertThat(message.terms().sequence()).isBetween(0, 0xFF_FFFF);
            assertThat(message.terms().mtuBytes()).isIn(256, 512, 1024, 2048, 4096);
            assertThat(message.terms().reads()).isPositive();
        }
    }

    private static byte[] bytes(Handshake message) {
        ByteBuffer buffer = ByteBuffer.allocate(Handshake.BYTES);
        message.writeTo(buffer);
        return buffer.array();
    }
}
