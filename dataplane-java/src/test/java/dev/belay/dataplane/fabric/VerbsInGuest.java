package dev.belay.dataplane.fabric;

import static dev.belay.dataplane.testing.Guest.shell;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.dataplane.fabric.Node.RailEvent;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The contract on Soft-RoCE, and the faults that only a real verbs stack has. {@link VerbsFabricTest} runs it. */
class VerbsInGuest extends FabricContract {
    @Override
    FabricConfig config(int side) {
        return FabricConfig.defaults()
                .withKind(FabricConfig.Kind.VERBS)
                .withVerbs(List.of("rxe" + side, "rxe" + (side + 2) + ":1"), List.of());
    }

    @Test
    void autoTakesEveryActivePort() throws IOException {
        Fabric fabric = open(FabricConfig.defaults()).fabric;
        assertThat(fabric.kind()).isEqualTo("verbs");
        assertThat(fabric.rails()).isEqualTo(4);
        assertThat(fabric.datagramBytes()).isEqualTo(4096);
        assertThat(fabric.description()).contains("rxe3:1 (RoCE v2 10.77.1.2");
        assertThatThrownBy(() -> open(FabricConfig.defaults().withVerbs(List.of("mlx5_0"), List.of())))
                .hasMessageContainingAll("mlx5_0", "rxe0:1", "--fabric sockets");
    }

    @Test
    void worksOverIpv6() throws Exception {
        // On one device: between two in one network namespace, Linux routes IPv6 through lo, past Soft-RoCE.
        shell("ip addr add fd77::1/64 dev veth0 nodad; ip addr add fd77::2/64 dev veth0 nodad");
        try {
            // The kernel fills the GID table a little later.
            shell("until grep -qs fd77:.*:0002 /sys/class/infiniband/rxe0/ports/1/gids/[0-9]; do sleep 0.1; done");
            Node first = openOn("fd77::1");
            Node second = openOn("fd77::2");
            PeerPath path = first.connect(second);
            second.connect(first);
            exchange(first, path, second, 0);
            assertCopies(first, path, 0, second.randomRegion(100_000));
        } finally {
            shell("ip addr del fd77::1/64 dev veth0; ip addr del fd77::2/64 dev veth0");
        }
    }

    @Test
    void connectsAndReadsThroughLoss() throws Exception {
        Region source = b.randomRegion(200_000);
        Region target = a.zeroedRegion(200_000);
        shell("for end in veth0 veth1; do tc qdisc add dev $end root netem loss 5% duplicate 2%; done");
        try {
            for (int path = 0; path < 5; path++) {
                PeerPath fresh = a.connect(b);
                target.memory().fill((byte) 0);
                // Bad luck can use up a queue pair's retries. The next read then gets a new one.
                ReadStatus status = ReadStatus.UNREACHABLE;
                while (status == ReadStatus.UNREACHABLE) {
                    status = finish(a, start(a, fresh, 0, source.address(), source.key(0), target, 0, 200_000));
                }
                assertThat(status).isEqualTo(ReadStatus.OK);
                assertThat(target.memory().mismatch(source.memory())).isEqualTo(-1);
            }
        } finally {
            shell("tc qdisc del dev veth0 root; tc qdisc del dev veth1 root");
        }
    }

    @Test
    void aRailThatIsCutIsReportedAndTakenBack() throws Exception {
        Region source = b.randomRegion(4096);
        assertCopies(a, toB, 0, source);
        shell("ip link set veth0 down");
        try {
            // Before the port's event is seen, so that the sends fail and the queue pair has to be reset.
            a.send(toB, 0, 0, 8);
            assertCannotRead(a, toB, source);
            runUntil(() -> a.railEvents.contains(new RailEvent(0, false)));
            exchange(a, toB, b, 1);
            assertCopies(a, toB, 1, source);
        } finally {
            shell("ip link set veth0 up");
            awaitActive();
        }
        runUntil(() -> isUp(a) && isUp(b));
        exchange(a, toB, b, 0);
        exchange(b, toA, a, 0);
        assertCopies(a, toB, 0, source);
    }

    @Test
    void anAddressThatComesBackAtAnotherGidIndexIsFollowed() throws Exception {
        exchange(a, toB, b, 0);
        shell("ip addr del 10.77.0.1/24 dev veth0");
        try {
            runUntil(() -> a.railEvents.contains(new RailEvent(0, false)));
        } finally {
            // The first takes the index that was given up, if the old address handles do not still hold it.
            shell("ip addr add 10.78.0.1/24 dev veth0; ip addr add 10.77.0.1/24 dev veth0");
        }
        try {
            runUntil(() -> isUp(a));
            exchange(a, toB, b, 0);
            assertCopies(a, toB, 0, b.randomRegion(4096));
        } finally {
            shell("ip addr del 10.78.0.1/24 dev veth0");
        }
    }

    private Node openOn(String address) throws IOException {
        return open(FabricConfig.defaults().withVerbs(List.of(), List.of(InetAddress.ofLiteral(address))));
    }

    private static void awaitActive() throws Exception {
        shell("for rxe in rxe0 rxe1; do until grep -q ACTIVE /sys/class/infiniband/$rxe/ports/1/state;"
                + " do sleep 0.1; done; done");
    }

    private static boolean isUp(Node node) {
        return node.railEvents.isEmpty() || node.railEvents.getLast().up();
    }
}
