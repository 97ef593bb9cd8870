package dev.belay.dataplane.fabric;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.testing.Fuzzer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Whatever a holder answers, a read ends, touches only its own bytes, and succeeds only if all of them came. */
public class TcpReaderFuzzTest {
    private static final int ANSWER = 64;
    private static final int GRANTED = 1;
    private static final int LENGTH = 24;
    private static final int READS = 2;

    private static final Network NETWORK = new Network() {};
    private static Node puller;
    private static Region target;
    private static ServerSocket holder;

    @Test
    void fuzz() throws Exception {
        ByteBuffer granted = ByteBuffer.allocate(READS * (ANSWER + LENGTH));
        Fuzzer.run(
                getClass(),
                1_000,
                granted.putInt(0, GRANTED).putInt(ANSWER + LENGTH, GRANTED).array());
    }

    public static void fuzzerInitialize() throws IOException {
        puller = NETWORK.open(FabricConfig.defaults().withKind(FabricConfig.Kind.SOCKETS));
        target = puller.zeroedRegion(READS * LENGTH + 2);
        holder = new ServerSocket(0, 1, InetAddress.ofLiteral("127.0.0.1"));
    }

    public static void fuzzerTestOneInput(byte[] stream) throws IOException {
        int port = holder.getLocalPort();
        PeerPath path = puller.fabric.connect("sockets/1/8192/127.0.0.1+" + port + "+" + port, 1);
        target.memory().fill((byte) 0);
        long[] tokens = new long[READS];
        Arrays.setAll(tokens, read -> NETWORK.start(puller, path, 0, 0, 0, target, 1 + read * LENGTH, LENGTH));
        try (Socket socket = holder.accept()) {
            socket.getOutputStream().write(stream);
            socket.shutdownOutput();
            NETWORK.finish(puller, tokens[READS - 1]);
        }
        puller.fabric.drop(path);

        boolean whole = true;
        for (int read = 0; read < READS; read++) {
            int data = read * (ANSWER + LENGTH) + ANSWER;
            whole = whole
                    && stream.length >= data + LENGTH
                    && ByteBuffer.wrap(stream).getInt(data - ANSWER) == GRANTED;
            assertThat(puller.reads.remove(tokens[read]) == ReadStatus.OK).isEqualTo(whole);
            if (whole) {
                assertThat(target.memory().asSlice(1 + read * LENGTH, LENGTH).toArray(JAVA_BYTE))
                        .isEqualTo(Arrays.copyOfRange(stream, data, data + LENGTH));
            }
        }
        assertThat(target.memory().toArray(JAVA_BYTE)).startsWith(0).endsWith(0);
        puller.dropped.clear();
    }
}
