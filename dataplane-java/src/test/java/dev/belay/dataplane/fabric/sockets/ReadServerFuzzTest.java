package dev.belay.dataplane.fabric.sockets;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.fabric.core.Credentials;
import dev.belay.dataplane.fabric.core.Peer;
import dev.belay.dataplane.testing.Fuzzer;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Whatever a puller sends, it gets exactly the bytes that it may read, and none after a refusal. */
public class ReadServerFuzzTest {
    private static final Credentials KNOWN = new Credentials(1, 2, 3);
    private static final Peer PEER = new Peer(1, 2, 1, 1024) {};
    private static final byte[] BYTES = new byte[200];
    private static final RegionTable REGIONS = new RegionTable(_ -> {});
    private static Region region;
    private static ServerSocketChannel listener;

    @Test
    void fuzz() throws Exception {
        Fuzzer.run(getClass(), 5_000);
    }

    public static void fuzzerInitialize() throws IOException {
        new SplittableRandom(1).nextBytes(BYTES);
        region = REGIONS.register(Arena.global().allocateFrom(JAVA_BYTE, BYTES));
        listener = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    public static void fuzzerTestOneInput(FuzzedDataProvider data) throws IOException {
        ByteBuffer sent = KNOWN.writeTo(ByteBuffer.allocate(1024).putInt(ReadProtocol.MAGIC));
        ByteBuffer due = ByteBuffer.allocate(16 * (ReadProtocol.ANSWER_BYTES + BYTES.length));
        int damage = data.consumeBoolean() ? data.consumeInt(0, 255) : 0;
        int at = data.consumeInt(0, ReadProtocol.HELLO_BYTES - 1);
        sent.put(at, (byte) (sent.get(at) ^ damage));
        boolean served = damage == 0;
        for (int requests = served ? data.consumeInt(0, 16) : 0; requests > 0; requests--) {
            long offset = data.consumeBoolean() ? data.consumeLong() : data.consumeInt(-1, 254);
            int length = data.consumeBoolean() ? data.consumeInt() : data.consumeInt(-1, 254);
            int key = data.consumeBoolean() ? data.consumeInt() : region.key(0);
            sent.putLong(region.address() + offset).putInt(key).putInt(length);
            if (served) {
                served = key == region.key(0) && length > 0 && offset >= 0 && offset <= BYTES.length - length;
                due.putInt(served ? ReadProtocol.GRANTED : ReadProtocol.REFUSED);
                due.put(new byte[ReadProtocol.ANSWER_BYTES - Integer.BYTES]);
                due.put(BYTES, served ? (int) offset : 0, served ? length : 0);
            }
        }
        if (damage == 0) {
            sent.put(data.consumeBytes(ReadProtocol.REQUEST_BYTES - 1));
        }
        assertThat(ask(written(sent))).isEqualTo(written(due));
    }

    private static byte[] ask(byte[] stream) throws IOException {
        try (var puller = new Socket()) {
            puller.connect(listener.getLocalAddress());
            puller.getOutputStream().write(stream);
            puller.shutdownOutput();
            try {
                new ServedConnection(listener.accept(), REGIONS).serve(shown -> shown.equals(KNOWN) ? PEER : null);
            } catch (ProtocolException refusal) {
                assertThat(refusal.getMessage()).endsWith("is not a known peer");
            }
            return puller.getInputStream().readAllBytes();
        }
    }

    private static byte[] written(ByteBuffer buffer) {
        byte[] bytes = new byte[buffer.position()];
        buffer.get(0, bytes);
        return bytes;
    }
}
