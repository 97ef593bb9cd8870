package dev.belay.dataplane;

import static dev.belay.dataplane.NativeRank.ANY;
import static dev.belay.dataplane.NativeRank.OK;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.vc.Tally;
import dev.belay.dataplane.vc.VcState;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Ranks in C, through real data planes. A test that takes a node runs within one node and between two. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class MessageTest {
    private static final int RING = Tuning.DEFAULTS.ringBytes();

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private Cluster cluster;

    @BeforeEach
    void start() throws IOException {
        cluster = new Cluster(Tuning.DEFAULTS, Tuning.DEFAULTS, Tuning.DEFAULTS.withWindows(0, 0, 4096, 1000));
    }

    @AfterEach
    void stop() {
        threads.close();
        cluster.close();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void messagesOfEverySizeArriveInOrder(int node) throws Exception {
        NativeRank[] job = cluster.job(1, 0, node);
        int[] sizes = {0, 1, 3, 64, 5000, RING / 4, RING / 4 + 1, 7, RING, (17 << 20) + 1, 2, RING / 16 + 1};
        Future<?> sender = threads.submit(() -> {
            for (int i = 0; i < 5 * sizes.length; i++) {
                assertThat(job[0].send(1, Payloads.of(i, sizes[i % sizes.length])))
                        .isEqualTo(OK);
            }
        });
        for (int i = 0; i < 5 * sizes.length; i++) {
            job[1].expect(0, Payloads.of(i, sizes[i % sizes.length]));
        }
        sender.get();
        assertThat(cluster.node(0).stats().count(Counter.DATAGRAMS_SENT) > 0).isEqualTo(node != 0);
        assertThat(cluster.node(0).stats().vcs()).containsEntry(VcState.CONNECTED, 1);
    }

    @Test
    void aMessageHoldsOneGibibyteAndNoMore() throws Exception {
        NativeRank[] job = cluster.job(1, 0, 1);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment data = arena.allocate((1L << 30) + 1, 8);
            for (long at = 0; at < 1L << 30; at += 4096) {
                data.set(JAVA_LONG, at, at);
            }
            assertThat(job[0].send(1, data, data.byteSize())).isEqualTo(NativeRank.EMSGSIZE);
            assertThat(job[0].send(1, data, 1L << 30)).isEqualTo(OK);
            assertThat(job[1].receive(0, data.fill((byte) 1), -1)).isEqualTo(OK);
            assertThat(LongStream.range(0, 1 << 18).allMatch(page -> data.get(JAVA_LONG, page * 4096) == page * 4096))
                    .isTrue();
        }
    }

    @Test
    void aVcOutlastsThirtyTwoBitPositionsAndSixteenBitCounts() throws Exception {
        NativeRank[] job = cluster.job(1, 0, 1);
        int length = RING / 16;
        int messages = (int) ((1L << 32) / length) + 1000;
        Future<?> sender = threads.submit(() ->
                IntStream.range(0, messages).forEach(i -> job[0].send(1, Payloads.view(i, length), length)));
        MemorySegment in = Arena.ofAuto().allocate(length);
        IntPredicate arrives = i -> job[1].receive(0, in, -1) == OK && in.mismatch(Payloads.view(i, length)) < 0;
        assertThat(IntStream.range(0, messages).allMatch(arrives)).isTrue();
        sender.get();
        assertThat(cluster.node(1).stats().count(Counter.MESSAGE_BYTES_RECEIVED))
                .isGreaterThan(1L << 32);
        assertThat(cluster.node(1).stats().count(Counter.DATAGRAMS_RECEIVED)).isGreaterThan(1 << 16);
    }

    @Test
    void aFullVcHoldsUpNoOtherAndAnyTakesTurns() throws Exception {
        NativeRank[] job = cluster.job(1, 0, 0, 1);
        int queued = fill(job[0], 2);
        assertThat(queued).isEqualTo(RING / 1004);
        job[1].send(2, Payloads.of(-1, 10));
        job[1].send(2, Payloads.of(-2, 10));
        job[2].expect(1, Payloads.of(-1, 10));
        await().until(() -> cluster.node(1).stats().count(Counter.MESSAGE_BYTES_RECEIVED) == queued * 1004L + 32);
        Set<Integer> sources = new HashSet<>();
        for (int i = 0; i < 2; i++) {
            assertThat(job[2].receive(ANY, -1)).isEqualTo(OK);
            sources.add(job[2].last().from());
        }
        assertThat(sources).containsOnly(0, 1);
    }

    @Test
    void aWaitEndsByTimeoutInterruptOrClose() throws Exception {
        NativeRank rank = cluster.job(1, 0, 1)[0];
        assertThat(rank.receive(ANY, 5)).isEqualTo(NativeRank.TIMEOUT);
        assertThat(rank.receive(2, 5)).isEqualTo(NativeRank.EINVAL);
        Future<Integer> interrupted = threads.submit(() -> rank.receive(1, -1));
        rank.interrupt(true);
        assertThat(interrupted.get()).isEqualTo(NativeRank.INTERRUPTED);
        rank.interrupt(false);
        Future<Integer> closed = threads.submit(() -> rank.receive(1, -1));
        rank.port.close();
        assertThat(closed.get()).isEqualTo(NativeRank.ESHUTDOWN);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void lastWordsReachARankThatAttachesAfterTheSenderLeft(int node) throws Exception {
        NativeRank sender = cluster.attach(1, 0, MemorySegment.NULL, 0, node);
        sender.send(1, Payloads.of(1, 10));
        sender.send(1, Payloads.of(2, RING));
        sender.close();
        NativeRank receiver = cluster.attach(1, 1, MemorySegment.NULL, 0, node);
        receiver.expect(0, Payloads.of(1, 10));
        receiver.expect(0, Payloads.of(2, RING));
        assertThat(receiver.receive(0, -1)).isEqualTo(NativeRank.EHOSTUNREACH);
        assertThat(receiver.reason()).isEqualTo("cannot receive from rank 0: it has left the job");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aRankThatHasLeftFailsAFirstSendAndAFirstReceive(int node) throws Exception {
        NativeRank[] job = cluster.job(1, 0, 0, node);
        Path memory = Path.of("/proc/self/fd/" + job[2].port.descriptors()[0]);
        job[2].close();
        await().until(() -> !Files.exists(memory));
        assertThat(sendUntilError(job[0], 2)).isEqualTo("cannot send to rank 2: it has left the job");
        for (NativeRank rank : List.of(job[0], job[1])) {
            assertThat(rank.receive(2, -1)).isEqualTo(NativeRank.EHOSTUNREACH);
            assertThat(rank.reason()).isEqualTo("cannot receive from rank 2: it has left the job");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aWaitForARankEndsWhenItLeavesButNotBeforeItsLastMessage(int node) throws Exception {
        NativeRank[] job = cluster.job(1, 0, 0, node);
        assertThat(job[0].receive(2, 0)).isEqualTo(NativeRank.TIMEOUT);
        assertThat(job[1].receive(2, 0)).isEqualTo(NativeRank.TIMEOUT);
        job[2].send(1, Payloads.of(1, RING));
        job[2].close();
        assertThat(job[0].receive(2, -1)).isEqualTo(NativeRank.EHOSTUNREACH);
        job[1].expect(2, Payloads.of(1, RING));
        assertThat(job[1].receive(2, -1)).isEqualTo(NativeRank.EHOSTUNREACH);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void aCutIsCollectedFromDeadRanksAndRestored(int node) throws Exception {
        NativeRank[] job = cluster.job(1, 0, node);
        job[0].send(1, Payloads.of(-1, 10));
        job[0].send(1, Payloads.of(-2, RING));
        job[1].expect(0, Payloads.of(-1, 10));
        assertThat(job[1].port.capture(9).get().consumed()).isEqualTo(Map.of(0, 16L));
        job[1].expect(0, Payloads.of(-2, RING));
        int queued = fill(job[0], 1);
        Tally sent = job[0].port.capture(9).get();
        job[0].kill();
        job[1].kill();
        MemorySegment saved =
                job[1].port.collect(9, Map.of(0, sent.sent().get(1))).get();

        NativeRank sender = cluster.attach(2, 0, MemorySegment.NULL, 0, node);
        sender.send(1, Payloads.of(-3, 10));
        NativeRank receiver = cluster.attach(2, 1, saved, 0, node);
        assertThat(receiver.port.capture(5).get().backlog()).isTrue();
        assertThat(receiver.port.collect(5, Map.of()).get().mismatch(saved)).isEqualTo(-1);
        receiver.expect(0, Payloads.of(-2, RING));
        for (int i = 0; i < queued; i++) {
            receiver.expect(0, Payloads.of(i, 1000));
        }
        receiver.expect(0, Payloads.of(-3, 10));
    }

    @Test
    void aVcFirstUsedAfterTheCaptureIsPausedUntilTheReceiverCaptures() throws Exception {
        NativeRank[] job = cluster.job(1, 0, 1);
        assertThat(job[0].port.capture(9).get().sent()).isEmpty();
        job[0].send(1, Payloads.of(1, 10));
        await().until(() -> cluster.node(0).stats().vcs().get(VcState.CONNECTED) == 1);
        assertThat(job[1].receive(0, 20)).isEqualTo(NativeRank.TIMEOUT);
        assertThat(cluster.node(0).stats().queues().get(Gauge.PAUSED_QUEUE).depth())
                .isEqualTo(16);
        job[1].port.capture(9).get();
        job[1].expect(0, Payloads.of(1, 10));
    }

    @Test
    void cutsAreBoundedInNumberAndSize() throws Exception {
        NativeRank rank = cluster.job(1, 2)[0];
        rank.send(0, new byte[2000]);
        Tally tally = null;
        for (long cut = 1; cut <= 16; cut++) {
            tally = rank.port.capture(cut).get();
        }
        assertThatThrownBy(rank.port.capture(17)::get).hasMessageContaining("16 cuts are open");
        assertThatThrownBy(rank.port.collect(16, tally.sent())::get).hasMessageContaining("more than 1000 bytes");
        rank.port.release(1);
        assertThatThrownBy(rank.port.capture(1)::get).hasMessageContaining("already released");
        rank.expect(0, new byte[2000]);
    }

    @Test
    void aVcInErrorSaysWhy() throws Exception {
        NativeRank[] job = cluster.job(1, 0, 1, 2);
        assertThat(sendUntilError(job[0], 2)).endsWith("its agent is set to another ring size");
        job[0].send(1, new byte[1]);
        job[1].expect(0, new byte[1]);
        cluster.node(0).peers(Map.of());
        assertThat(sendUntilError(job[0], 1)).isEqualTo("cannot send to rank 1: its node has left the cluster");
        assertThat(cluster.node(0).stats().vcs()).containsEntry(VcState.ERROR, 2);
    }

    @Test
    void garbageInOneJobsMemoryHarmsNoOther() throws Exception {
        NativeRank[] vandal = cluster.job(1, 0, 1);
        NativeRank[] other = cluster.job(2, 0, 1);
        vandal[0].send(1, new byte[1]);
        vandal[1].expect(0, new byte[1]);
        try (FileChannel memory = FileChannel.open(
                Path.of("/proc/self/fd/" + vandal[0].port.descriptors()[0]), StandardOpenOption.WRITE)) {
            assertThatThrownBy(() -> memory.truncate(0)).isInstanceOf(IOException.class);
            for (int round = 0; round < 50; round++) {
                memory.write(ByteBuffer.wrap(Payloads.of(round, 1 << 17)), 0);
                other[0].send(1, Payloads.of(round, 100));
                other[1].expect(0, Payloads.of(round, 100));
            }
        }
        assertThat(cluster.node(0).stats().count(Counter.RING_FAULTS)).isPositive();
        assertThat(vandal[1].receive(0, -1)).isEqualTo(NativeRank.EHOSTUNREACH);
        assertThat(vandal[1].reason()).endsWith("memory was overwritten");
    }

    @Test
    void aJobOfAHundredThousandRanksCostsWhatItUses() throws Exception {
        int[] placement = new int[100_000];
        placement[99_999] = 1;
        NativeRank first = cluster.attach(1, 0, MemorySegment.NULL, placement);
        NativeRank last = cluster.attach(1, 99_999, MemorySegment.NULL, placement);
        first.send(99_999, Payloads.of(1, RING));
        last.expect(0, Payloads.of(1, RING));
    }

    @Test
    void theDutyCycleAllocatesNothingPerMessage() throws Exception {
        NativeRank[] job = cluster.job(1, 0, 1);
        int messages = 2_000_000;
        MemorySegment out = Arena.ofAuto().allocate(64);
        MemorySegment in = Arena.ofAuto().allocate(64);
        // The compiler must have warmed up, and the packet pool grown, so the first rounds may fail.
        await().atMost(Duration.ofSeconds(100)).pollInSameThread().untilAsserted(() -> {
            long before = allocatedByDutyCycles();
            Future<?> sender = threads.submit(() -> IntStream.range(0, messages).forEach(i -> job[0].send(1, out, 64)));
            assertThat(IntStream.range(0, messages).allMatch(i -> job[1].receive(0, in, -1) == OK))
                    .isTrue();
            sender.get();
            assertThat(allocatedByDutyCycles() - before).isZero();
        });
    }

    private static long allocatedByDutyCycles() {
        var bean = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("belay-dataplane"))
                .mapToLong(thread -> bean.getThreadAllocatedBytes(thread.threadId()))
                .sum();
    }

    /** Sends until the VC has no credit, and returns how many messages that took. */
    private static int fill(NativeRank rank, int to) {
        rank.interrupt(true);
        int sent = 0;
        while (rank.send(to, Payloads.of(sent, 1000)) == OK) {
            sent++;
        }
        return sent;
    }

    private static String sendUntilError(NativeRank rank, int to) {
        await().until(() -> rank.send(to, new byte[1]) == NativeRank.EHOSTUNREACH);
        return rank.reason();
    }
}
