package dev.belay.dataplane.fabric;

import static dev.belay.dataplane.fabric.ReadStatus.ABORTED;
import static dev.belay.dataplane.fabric.ReadStatus.OK;
import static dev.belay.dataplane.fabric.ReadStatus.REFUSED;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.management.ThreadMXBean;
import dev.belay.dataplane.fabric.Node.Datagram;
import dev.belay.dataplane.sys.EventFd;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What every fabric must do. Each test has two nodes with two rails each, connected to one another. */
abstract class FabricContract extends Network {
    static final int MIB = 1 << 20;

    /** A sleep of this length fails the test by its timeout. */
    private static final long FOR_EVER = TimeUnit.HOURS.toNanos(1);

    /** For nodes whose reads are meant to fail. */
    private static final Duration IMPATIENT = Duration.ofMillis(500);

    Node a;
    Node b;
    PeerPath toA;
    PeerPath toB;

    /** A configuration with two rails, for side 0 or side 1 of the network. */
    abstract FabricConfig config(int side);

    @BeforeEach
    void connect() throws IOException {
        a = open(config(0));
        b = open(config(1));
        toB = a.connect(b);
        toA = b.connect(a);
    }

    @Test
    void carriesDatagramsOfAnySizeOnEachRail() {
        assertThat(toB.rails()).isEqualTo(2);
        int most = toB.datagramBytes();
        List<Datagram> sent = new ArrayList<>();
        // Runs of equal, shorter and longer sizes, which segmentation offload must keep apart.
        for (int length : new int[] {1, 1, 2, 64, 64, 64, 63, 64, 193, most - 1, most, most, most, 5}) {
            sent.add(a.send(toB, 0, sent.size(), length));
            sent.add(a.send(toB, 1, sent.size(), length));
        }
        Datagram back = b.send(toA, 1, 0, 100);
        runUntil(() -> b.datagrams.size() == sent.size() && !a.datagrams.isEmpty());
        assertThat(b.datagrams).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(a.datagrams).containsExactly(back);
    }

    @Test
    void refusesWhatDoesNotFit() throws IOException {
        Node small = open(config(1).withDatagramBytes(600));
        PeerPath path = a.connect(small);
        assertThat(path.datagramBytes()).isEqualTo(600);
        assertThatThrownBy(() -> a.fabric.send(path, 0, 601)).hasMessageContaining("1 to 600");
        assertThatThrownBy(() -> a.fabric.send(path, 0, 0)).hasMessageContaining("1 to 600");
        assertThatThrownBy(() -> a.fabric.send(path, 2, 1)).hasMessageContaining("no rail 2");

        Region region = a.zeroedRegion(4096);
        assertThatThrownBy(() -> a.fabric.read(toB, 0, 0, 0, region, 1, 4096, 0))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> a.fabric.read(toB, 0, 0, 0, region, 0, Fabric.MAX_READ_BYTES + 1, 0))
                .isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> a.fabric.register(MemorySegment.ofArray(new byte[1])))
                .hasMessageContaining("native");
    }

    @Test
    void dropsADatagramLargerThanItAnnounced() throws IOException {
        Node small = open(config(1).withDatagramBytes(600));
        PeerPath path = a.fabric.connect(small.fabric.address().replace("/600/", "/700/"), small.fabric.key());
        a.send(path, 0, 0, 601);
        Datagram fitting = a.send(path, 0, 0, 600);
        runUntil(() -> !small.datagrams.isEmpty());
        assertThat(small.datagrams).containsExactly(fitting);
    }

    @Test
    void refusesAddressesThatItCannotUse() {
        String good = b.fabric.address();
        for (String bad : List.of("", good + "/", good.replace('+', ' '), good + "x", good.replaceFirst("/", "/z"))) {
            assertThatThrownBy(() -> a.fabric.connect(bad, 0)).hasMessageContaining("Malformed");
        }
        assertThatThrownBy(() -> a.fabric.connect("other" + good, 0)).hasMessageContaining("--fabric");
    }

    @Test
    void runsOutOfWorkRequestsAndRecovers() {
        // More than any receive queue holds, so its buffers must be reused too.
        for (int total = 0; total < 5_000; b.datagrams.clear()) {
            List<Datagram> sent = new ArrayList<>();
            for (Datagram next; (next = a.send(toB, 0, total, 16)) != null; total++) {
                sent.add(next);
            }
            assertThat(a.fabric.claim(1)).isNotEqualTo(Fabric.NO_BUFFER);
            runUntil(() -> b.datagrams.size() == sent.size() && a.fabric.claim(0) != Fabric.NO_BUFFER);
            assertThat(b.datagrams).isNotEmpty().isEqualTo(sent);
        }
    }

    @Test
    void readsAnySizeAtAnyOffsetAndTouchesNothingElse() throws IOException {
        Region source = b.randomRegion(Fabric.MAX_READ_BYTES + 3);
        Region target = a.zeroedRegion(Fabric.MAX_READ_BYTES + 2);
        int rail = 0;
        for (int length : new int[] {1, 7, 4095, 4096, 4097, MIB - 1, MIB, MIB + 1, Fabric.MAX_READ_BYTES}) {
            rail ^= 1;
            assertThat(finish(a, start(a, toB, rail, source.address() + 3, source.key(rail), target, 1, length)))
                    .isEqualTo(OK);
            assertSame(target.memory().asSlice(1, length), source.memory().asSlice(3, length));
            assertThat(target.memory().get(JAVA_BYTE, 0)).isZero();
            assertThat(target.memory().get(JAVA_BYTE, 1 + length)).isZero();
        }
    }

    @Test
    void pipelinesMoreReadsThanItHasRoomForAndEndsThemInOrder() throws IOException {
        int piece = 10_000;
        Region source = b.randomRegion(100 * piece);
        Region target = a.zeroedRegion(100L * piece);
        List<Long> tokens = new ArrayList<>();
        for (long at = 0; at < 100L * piece; at += piece) {
            tokens.add(start(a, toB, 0, source.address() + at, source.key(0), target, at, piece));
        }
        runUntil(() -> a.reads.size() == tokens.size());
        assertThat(a.reads.keySet()).containsExactlyElementsOf(tokens);
        assertThat(a.reads.values()).containsOnly(OK);
        assertSame(target.memory(), source.memory());
    }

    @Test
    void readsFromItself() throws IOException {
        assertCopies(a, a.connect(a), 0, a.randomRegion(4096));
    }

    @Test
    void refusesABadKeyOrRangeAndThenCarriesOn() throws IOException {
        Region source = b.randomRegion(4096);
        Region closed = b.randomRegion(4096);
        closed.close();
        Region target = a.zeroedRegion(8192);
        long address = source.address();
        int key = source.key(0);
        assertThat(List.of(
                        finish(a, start(a, toB, 0, address, key ^ 0x5555, target, 0, 16)),
                        finish(a, start(a, toB, 0, address - 1, key, target, 0, 16)),
                        finish(a, start(a, toB, 0, address + 1, key, target, 0, 4096)),
                        finish(a, start(a, toB, 0, Long.MAX_VALUE, key, target, 0, 16)),
                        finish(a, start(a, toB, 0, closed.address(), closed.key(0), target, 0, 16))))
                .containsOnly(REFUSED);
        assertThat(target.memory().toArray(JAVA_BYTE)).containsOnly(0);

        long before = start(a, toB, 0, address, key, target, 0, 16);
        long bad = start(a, toB, 0, address + 4096, key, target, 0, 16);
        // If the refusal has come back already, the connection takes no more.
        boolean queuedBehind = a.fabric.read(toB, 0, address, key, target, 0, 16, -1);
        assertThat(List.of(finish(a, before), finish(a, bad))).containsExactly(OK, REFUSED);
        assertThat(a.reads.get(-1L)).isEqualTo(queuedBehind ? ABORTED : null);
        assertCopies(a, toB, 0, source);
    }

    @Test
    void servesOnlyPeersThatItKnowsAndThatKnowItsKey() throws IOException {
        Region source = b.randomRegion(4096);
        Node stranger = open(config(0).withReads(IMPATIENT, 4));
        PeerPath path = stranger.connect(b);
        assertCannotRead(stranger, path, source);

        b.fabric.connect(stranger.fabric.address(), stranger.fabric.key() + 1);
        assertCannotRead(stranger, path, source);

        b.connect(stranger);
        assertCannotRead(stranger, stranger.fabric.connect(b.fabric.address(), b.fabric.key() + 1), source);
    }

    @Test
    void aDroppedPeerReadsNoMoreUntilItIsConnectedAgain() throws IOException {
        Region source = b.randomRegion(4096);
        assertCopies(a, toB, 0, source);
        b.send(toA, 0, 0, 1);
        b.fabric.drop(toA);
        runUntil(() -> b.dropped.contains(toA));
        assertThat(b.fabric.read(toA, 0, 0, 0, source, 0, 1, 0)).isFalse();
        assertCannotRead(a, toB, source);

        b.connect(a);
        assertCopies(a, toB, 0, source);
    }

    @Test
    void droppingAPathEndsItsReadsFirst() throws IOException {
        Region target = a.zeroedRegion(4096);
        b.fabric.drop(toA);
        runUntil(() -> b.dropped.contains(toA));
        long first = start(a, toB, 0, 0, 0, target, 0, 1);
        long second = start(a, toB, 1, 0, 0, target, 0, 1);
        a.fabric.drop(toB);
        runUntil(() -> a.dropped.contains(toB));
        assertThat(a.reads).containsOnlyKeys(first, second).doesNotContainValue(OK);
    }

    @Test
    void readsFromAPeerThatIsGoneFail() throws IOException {
        Region source = b.randomRegion(4096);
        assertCopies(a, toB, 0, source);
        Node late = open(config(0).withReads(IMPATIENT, 4));
        PeerPath neverUsed = late.connect(b);
        nodes.remove(b);
        b.close();
        assertCannotRead(a, toB, source);
        assertCannotRead(late, neverUsed, source);
    }

    @Test
    void sharesOneConnectionAmongPeersAndRails() throws IOException {
        Node puller = open(config(0).withReads(Duration.ofSeconds(30), 1));
        List<PeerPath> paths = List.of(puller.connect(a), puller.connect(b));
        List<Region> sources = List.of(a.randomRegion(5000), b.randomRegion(6000));
        a.connect(puller);
        b.connect(puller);
        for (int turn = 0; turn < 8; turn++) {
            assertCopies(puller, paths.get(turn % 2), turn / 2 % 2, sources.get(turn % 2));
        }
    }

    @Test
    void aPeerThatKeepsTheOnlyConnectionBusyStarvesNoOther() throws IOException {
        Node puller = open(config(0).withReads(Duration.ofSeconds(30), 1));
        PeerPath greedy = puller.connect(a);
        PeerPath modest = puller.connect(b);
        a.connect(puller);
        b.connect(puller);
        Region endless = a.randomRegion(16);
        Region wanted = b.randomRegion(16);
        Region target = puller.zeroedRegion(32);
        var tokens = new AtomicLong();
        runUntil(() -> {
            while (puller.fabric.read(greedy, 0, endless.address(), endless.key(0), target, 0, 16, tokens.get() + 1)) {
                tokens.incrementAndGet();
            }
            return puller.fabric.read(modest, 0, wanted.address(), wanted.key(0), target, 16, 16, 0);
        });
        assertThat(finish(puller, 0)).isEqualTo(OK);
        assertThat(tokens.get()).as("the reads that went first").isLessThan(100);
        assertThat(puller.reads)
                .hasSize(tokens.intValue() + 1)
                .allSatisfy((_, status) -> assertThat(status).isEqualTo(OK));
    }

    @Test
    void servesMorePeersThanItHasConnectionsFor() throws IOException {
        Node holder = open(config(1).withReads(Duration.ofSeconds(30), 1));
        Region source = holder.randomRegion(4096);
        holder.connect(a);
        for (int path = 0; path < 6; path++) {
            assertCopies(a, a.connect(holder), 0, source);
        }
    }

    @Test
    void sleepEndsOnAWakeUpOrADoorbell() throws IOException {
        a.fabric.sleep(1_000);
        a.fabric.wakeUp();
        a.fabric.sleep(FOR_EVER);

        try (EventFd doorbell = EventFd.create()) {
            a.fabric.watch(doorbell.descriptor());
            for (Runnable waker : List.<Runnable>of(a.fabric::wakeUp, doorbell::signal, doorbell::signal)) {
                var woke =
                        CompletableFuture.runAsync(waker, CompletableFuture.delayedExecutor(20, TimeUnit.MILLISECONDS));
                a.fabric.sleep(FOR_EVER);
                woke.join();
            }
            a.fabric.unwatch(doorbell.descriptor());
            assertThat(doorbell.drain()).isEqualTo(2);
        }
    }

    @Test
    void sleepEndsOnDatagramsAndReads() throws IOException {
        Region source = b.randomRegion(MIB);
        Region target = a.zeroedRegion(MIB);
        for (int round = 1; round <= 50; round++) {
            int rail = round % 2;
            var sent = CompletableFuture.runAsync(() -> {
                b.send(toA, rail, 0, 8);
                b.step();
            });
            while (a.datagrams.size() < round) {
                sleepAndStep(a);
            }
            sent.join();
            long token = start(a, toB, rail, source.address(), source.key(rail), target, 0, 10_000);
            while (!a.reads.containsKey(token)) {
                sleepAndStep(a);
            }
        }
        assertThat(a.reads.values()).containsOnly(OK);
    }

    @Test
    void theDutyCycleAllocatesNothing() throws IOException {
        Region source = b.randomRegion(4096);
        Region target = a.zeroedRegion(4096);
        var threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        var tally = new Tally();
        // Linking and compiling allocate now and then; an allocation for each message would spoil every round.
        await().pollInSameThread().atMost(Duration.ofSeconds(100)).until(() -> {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 200; i++) {
                long expected = tally.events + 2;
                a.fabric.claim(0);
                a.fabric.send(toB, 0, 64);
                a.fabric.read(toB, 0, source.address(), source.key(0), target, 0, 4096, i);
                while (tally.events < expected) {
                    a.fabric.sleep(100_000);
                    a.fabric.poll(tally);
                    b.fabric.poll(tally);
                }
            }
            return threads.getCurrentThreadAllocatedBytes() == before;
        });
    }

    @Test
    void closingLeavesNoDescriptorsBehind() throws IOException {
        assertCopies(a, toB, 0, b.randomRegion(4096));
        closeAll();
        int before = new File("/proc/self/fd").list().length;
        connect();
        assertCopies(a, toB, 0, b.randomRegion(4096));
        Region source = b.randomRegion(MIB);
        start(a, toB, 1, source.address(), source.key(1), a.zeroedRegion(MIB), 0, MIB);
        a.step();
        closeAll();
        assertThat(new File("/proc/self/fd").list()).hasSizeLessThanOrEqualTo(before);
        assertThatThrownBy(() -> a.connect(b)).hasMessageContaining("closed");
    }

    private static void sleepAndStep(Node node) {
        node.fabric.sleep(FOR_EVER);
        node.step();
    }
}
