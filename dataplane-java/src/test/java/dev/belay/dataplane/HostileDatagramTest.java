package dev.belay.dataplane;

import static dev.belay.dataplane.reliability.Sequence.FIRST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.channel.Forger;
import dev.belay.dataplane.channel.Forger.Header;
import dev.belay.dataplane.channel.FrameType;
import dev.belay.dataplane.stats.Counter;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Bad datagrams at the socket of node 0, while a job talks between nodes 0 and 1. Each would end the job's VC. */
class HostileDatagramTest {
    private static final int FAR_AHEAD = (int) (FIRST + 100_000L);
    private static final byte[] CLOSE = Forger.frame(FrameType.CLOSE, 1, 1);

    private Cluster cluster;
    private NativeRank[] job;
    private DatagramSocket stranger;

    @BeforeEach
    void start() throws IOException {
        cluster = new Cluster(Tuning.DEFAULTS, Tuning.DEFAULTS, Tuning.DEFAULTS);
        job = cluster.job(1, 0, 1);
        stranger = new DatagramSocket(0, InetAddress.getLoopbackAddress());
        talk(0);
    }

    @AfterEach
    void stop() {
        stranger.close();
        cluster.close();
    }

    @Test
    void truncatedAndDamagedOnesAreMalformed() throws IOException {
        byte[] whole = close(new Forger(key(0), key(1)), 0, FIRST + 5, FIRST);
        expect(
                Counter.DROPPED_MALFORMED,
                IntStream.range(1, whole.length)
                        .mapToObj(length -> Arrays.copyOf(whole, length))
                        .toList());
        expect(
                Counter.DROPPED_MALFORMED,
                IntStream.range(0, whole.length)
                        .mapToObj(at -> {
                            byte[] damaged = whole.clone();
                            damaged[at] ^= 1;
                            return damaged;
                        })
                        .toList());
    }

    @Test
    void thoseThatLackEitherKeyAreForeign() throws IOException {
        expect(
                Counter.DROPPED_FOREIGN,
                List.of(
                        close(new Forger(key(0) + 1, key(1)), 1, FIRST, FIRST),
                        close(new Forger(key(0), key(1) + 1), 1, FIRST, FIRST),
                        close(new Forger(key(1), key(0)), 1, FIRST, FIRST)));
    }

    @Test
    void evenWithBothKeysStaleAndImpossibleOnesAreDropped() throws IOException {
        Forger peer = new Forger(key(0), key(1));
        expect(Counter.DROPPED_STALE, List.of(close(peer, -1, FIRST + 5, FIRST)));
        expect(Counter.DROPPED_MALFORMED, List.of(close(peer, 0, FIRST + 5, FAR_AHEAD)));
        expect(Counter.DROPPED_OVERFLOW, List.of(close(peer, 0, FAR_AHEAD, FIRST)));
    }

    @Test
    void onePeerCannotEndTheVcOfAnother() throws IOException {
        Forger third = new Forger(key(0), key(2));
        expect(Counter.DROPPED_STALE, List.of(close(third, 0, FIRST, FIRST)));
        Header next = new Header(Forger.DATA, 0, FIRST + 1, FIRST, FIRST, FIRST);
        expect(Counter.DROPPED_MALFORMED, List.of(third.datagram(next, Arrays.copyOf(CLOSE, CLOSE.length - 1))));
    }

    private static byte[] close(Forger forger, int session, int sequence, int expected) {
        return forger.datagram(new Header(Forger.DATA, session, sequence, FIRST, expected, FIRST), CLOSE);
    }

    private void expect(Counter counter, List<byte[]> datagrams) throws IOException {
        long total = cluster.node(0).stats().count(counter) + datagrams.size();
        int port = Integer.parseInt(cluster.node(0).endpoint().split("\\+", -1)[1]);
        for (byte[] datagram : datagrams) {
            stranger.send(new DatagramPacket(datagram, datagram.length, InetAddress.getLoopbackAddress(), port));
        }
        await().pollInterval(Duration.ofMillis(5))
                .until(() -> cluster.node(0).stats().count(counter), count -> count == total);
        for (int round = 1; round <= 20; round++) {
            talk(round);
        }
        assertThat(cluster.node(0).stats().counters())
                .containsEntry(Counter.VC_ERRORS, 0L)
                .containsEntry(Counter.SESSIONS_LOST, 0L);
    }

    private void talk(int round) {
        for (int from = 1; from >= 0; from--) {
            job[from].send(1 - from, Payloads.of(round, 100));
            job[1 - from].expect(from, Payloads.of(round, 100));
        }
    }

    private long key(int node) {
        return Endpoint.parse(cluster.node(node).endpoint()).key();
    }
}
