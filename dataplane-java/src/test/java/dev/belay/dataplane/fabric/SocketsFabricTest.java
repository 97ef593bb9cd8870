package dev.belay.dataplane.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class SocketsFabricTest extends FabricContract {
    private static final InetAddress FIRST = InetAddress.ofLiteral("127.0.0.1");

    @Override
    FabricConfig config(int side) {
        return FabricConfig.defaults()
                .withKind(FabricConfig.Kind.SOCKETS)
                .withSockets(List.of(FIRST, InetAddress.ofLiteral("127.0.0.2")), 0);
    }

    @Test
    void aPeerThatAcceptsAndNeverAnswersFailsTheReadOnTime() throws IOException {
        Node puller = open(config(0).withReads(Duration.ofMillis(200), 1));
        try (var silent = new ServerSocket(0, 1, FIRST)) {
            int port = silent.getLocalPort();
            PeerPath path = puller.fabric.connect("sockets/1/8192/127.0.0.1+" + port + "+" + port, 1);
            assertCannotRead(puller, path, b.randomRegion(16));
        }
    }

    /** Not in the contract, since the guest has too little memory to pin this much. */
    @Test
    void readsFromAndToOffsetsPastFourGibibytes() throws IOException {
        long far = (1L << 32) + 1;
        Region source = b.zeroedRegion(far + 100);
        Region target = a.zeroedRegion(far + 100);
        source.memory().asSlice(far).fill((byte) 7);
        assertThat(finish(a, start(a, toB, 0, source.address() + far, source.key(0), target, far, 100)))
                .isEqualTo(ReadStatus.OK);
        assertSame(target.memory().asSlice(far - 1), source.memory().asSlice(far - 1));
    }

    @Test
    void aConnectionThatSaysNothingOrNonsenseIsClosed() throws IOException {
        Node holder = open(config(1).withReads(Duration.ofMillis(200), 1));
        try (var mute = new Socket(FIRST, port(holder, 2));
                var babbling = new Socket(FIRST, port(holder, 2))) {
            babbling.getOutputStream().write(new byte[28]);
            assertThat(babbling.getInputStream().read()).isEqualTo(-1);
            assertThat(mute.getInputStream().read()).isEqualTo(-1);
        }
    }

    @Test
    void emptyAndOversizedDatagramsAreDropped() throws IOException {
        try (var stranger = new DatagramSocket(0, FIRST)) {
            for (int length : new int[] {0, Fabric.MAX_DATAGRAM_BYTES + 1, 9}) {
                stranger.send(new DatagramPacket(new byte[length], length, FIRST, port(b, 1)));
            }
        }
        runUntil(() -> !b.datagrams.isEmpty());
        assertThat(b.datagrams).extracting(datagram -> datagram.bytes().size()).containsExactly(9);
    }

    @Test
    void aPortInUseOrAWildcardIsAnErrorThatSaysSo() {
        int taken = port(a, 1);
        assertThatThrownBy(() -> open(config(0).withSockets(List.of(FIRST), taken)))
                .hasMessageContaining("127.0.0.1 port " + taken);
        assertThatThrownBy(() -> config(0).withSockets(List.of(InetAddress.ofLiteral("0.0.0.0")), 0))
                .hasMessageContaining("other nodes reach");
    }

    /** Field 1 of the first rail's address is its UDP port, and field 2 its TCP port. */
    private static int port(Node node, int field) {
        return Integer.parseInt(node.fabric.address().split("[+,]", -1)[field]);
    }
}
