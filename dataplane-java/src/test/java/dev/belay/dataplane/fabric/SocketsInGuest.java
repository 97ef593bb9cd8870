package dev.belay.dataplane.fabric;

import static dev.belay.dataplane.testing.Guest.shell;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.dataplane.fabric.Node.RailEvent;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The tests of the sockets fabric that need a network of their own. {@link VerbsFabricTest} runs them in its boot. */
class SocketsInGuest extends Network {
    @Test
    void sizesDatagramsToTheRouteAndStillDeliversIfItShrinks() throws Exception {
        Node first = openOn("127.0.0.1");
        Node second = openOn("127.0.0.1");
        PeerPath wide = first.connect(second);
        assertThat(wide.datagramBytes()).isEqualTo(Fabric.MAX_DATAGRAM_BYTES);
        shell("ip link set lo mtu 1500");
        try {
            assertThat(first.connect(second).datagramBytes()).isEqualTo(1472);
            assertThat(openOn("::1").connect(openOn("::1")).datagramBytes()).isEqualTo(1452);
            var sent = List.of(first.send(wide, 0, 1, 4000), first.send(wide, 0, 2, 4000));
            runUntil(() -> second.datagrams.size() == 2);
            assertThat(second.datagrams).isEqualTo(sent);
        } finally {
            shell("ip link set lo mtu 65536");
        }
    }

    @Test
    void worksOverIpv6() throws IOException {
        Node first = openOn("::1");
        Node second = openOn("::1");
        PeerPath path = first.connect(second);
        second.connect(first);
        exchange(first, path, second, 0);
        assertCopies(first, path, 0, second.randomRegion(100_000));
        Node other = openOn("127.0.0.1");
        assertThatThrownBy(() -> other.connect(first)).hasMessageContaining("No rail reaches");
    }

    @Test
    void reportsAnInterfaceThatGoesDownAndComesBack() throws Exception {
        shell("ip link add spare0 type veth peer name spare1; ip addr add 10.79.0.1/24 dev spare0");
        try {
            Node node = openOn("10.79.0.1");
            runUntil(() -> node.railEvents.size() == 1);
            shell("ip link set spare0 up; ip link set spare1 up");
            runUntil(() -> node.railEvents.size() == 2);
            assertThat(node.railEvents).containsExactly(new RailEvent(0, false), new RailEvent(0, true));
        } finally {
            shell("ip link del spare0");
        }
    }

    private Node openOn(String address) throws IOException {
        return open(FabricConfig.defaults()
                .withKind(FabricConfig.Kind.SOCKETS)
                .withSockets(List.of(InetAddress.ofLiteral(address)), 0));
    }
}
