package dev.belay.dataplane;

import static dev.belay.dataplane.testing.Guest.shell;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.stats.Counter;
import dev.belay.dataplane.stats.Gauge;
import dev.belay.dataplane.testing.Jvm;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Whole data planes and ranks on Soft-RoCE, on two rails that misbehave. {@code VerbsFabricTest} runs it. */
@Timeout(value = 600, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public class DataPlaneInGuest {
    private static final int MIB = 1 << 20;
    private static final int RING = Tuning.DEFAULTS.ringBytes();
    private static final int[] SIZES = {0, 1, 64, 5000, 9, 15_000, 3, RING / 4 + 1, 200, 12_000};
    private static final ChunkKey LARGE = new ChunkKey(1, 0, 0);

    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<NativeRank> ranks = new ArrayList<>();
    private Cluster cluster;
    private int chunks;

    /** On the host, before the boot. */
    public static void prepare() {
        NativeRank.build();
    }

    @BeforeEach
    void start() throws IOException {
        cluster = new Cluster(DataPlaneInGuest::side, Tuning.DEFAULTS, Tuning.DEFAULTS);
    }

    @AfterEach
    void stop() throws Exception {
        shell("for end in 0 1 2 3; do tc qdisc replace dev veth$end root noqueue; done");
        // After a failure, ranks may still be in calls, and their memory must outlast those.
        ranks.forEach(rank -> rank.port.close());
        threads.close();
        cluster.close();
        assertThat(cluster.loans).hasValue(0);
    }

    @Test
    void messagesAndPullsComeThroughLossReorderingAndDuplication() throws Exception {
        impair("loss 10% duplicate 5% delay 2ms reorder 75%");
        List<Runnable> work = new ArrayList<>(List.of(stream(0, 400), stream(1, 400), pull(MIB)));
        for (int i = 0; i < 7; i++) {
            work.add(pull(100_001));
        }
        finish(work);

        for (int node = 0; node < 2; node++) {
            Map<Counter, Long> counters = cluster.node(node).stats().counters();
            System.out.println("Under 10% loss, node " + node + " counted " + counters);
            assertThat(List.of(Counter.FAST_RETRANSMITS, Counter.DUPLICATES, Counter.RENDEZVOUS, Counter.READS))
                    .allSatisfy(counter -> assertThat(counters.get(counter)).isPositive());
            assertThat(cluster.node(node)
                            .stats()
                            .queues()
                            .get(Gauge.RECEIVE_WINDOW)
                            .highWater())
                    .isPositive();
        }
        shell("for end in 0 1 2 3; do tc -s qdisc show dev veth$end | grep -qE 'dropped [1-9]'; done");
        assertNothingFailed();
    }

    @Test
    void aRailThatIsCutInMidTransferLosesNothingAndIsTakenBack() throws Exception {
        AtomicBoolean enough = new AtomicBoolean();
        List<Runnable> kinds = List.of(stream(0, 20), stream(1, 20), pull(2 * MIB), pull(2 * MIB));
        AtomicIntegerArray rounds = new AtomicIntegerArray(kinds.size());
        List<CompletableFuture<Void>> traffic = IntStream.range(0, kinds.size())
                .mapToObj(kind -> CompletableFuture.runAsync(
                        () -> {
                            while (!enough.get()) {
                                kinds.get(kind).run();
                                rounds.incrementAndGet(kind);
                            }
                        },
                        threads))
                .toList();
        ConditionFactory meanwhile = await().failFast(() -> traffic.forEach(work -> work.getNow(null)));
        try {
            meanwhile.until(() -> count(0, Counter.READS) > 4 && liveRails() == 2);
            // A cut may fall between reads, and a rail that was dropped gets no more. So cut until one is struck.
            for (boolean struck = false; !struck; ) {
                long failures = count(0, Counter.READ_FAILURES);
                long dropped = count(0, Counter.RAILS_DROPPED);
                // The ports stay up, so no agent is told.
                shell("for end in 0 1; do tc qdisc replace dev veth$end root netem loss 100%; done");
                meanwhile.until(() -> count(0, Counter.RAILS_DROPPED) > dropped && liveRails() == 1);
                int[] before = IntStream.range(0, kinds.size()).map(rounds::get).toArray();
                meanwhile.until(
                        () -> IntStream.range(0, kinds.size()).allMatch(kind -> rounds.get(kind) > before[kind]));
                struck = count(0, Counter.READ_FAILURES) > failures;
                System.out.println("All traffic went on over one rail; a read was struck: " + struck);

                long restored = count(0, Counter.RAILS_RESTORED);
                shell("for end in 0 1; do tc qdisc replace dev veth$end root noqueue; done");
                meanwhile.until(() -> count(0, Counter.RAILS_RESTORED) > restored && liveRails() == 2);
            }
        } finally {
            enough.set(true);
        }
        traffic.forEach(CompletableFuture::join);

        // Now the other rail goes, so only the one that came back can carry this.
        shell("for end in 2 3; do tc qdisc replace dev veth$end root netem loss 100%; done");
        finish(List.of(stream(0, 20), stream(1, 20), pull(2 * MIB)));
        assertNothingFailed();
    }

    @Test
    void aPeerThatIsKilledInMidReadFailsThePullAndHarmsNoOther() throws Exception {
        DataPlane plane = cluster.node(0);
        cluster.chunks.put(LARGE, plane.register(Arena.ofAuto().allocate(Victim.BYTES)));
        Region slot = plane.register(Arena.ofAuto().allocate(Victim.BYTES));
        impair("rate 8mbit");
        Process victim = new ProcessBuilder(Jvm.command(Jvm.LIGHT, Victim.class.getName(), List.of(plane.endpoint())))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        CompletableFuture<Void> pull;
        try {
            plane.peers(Map.of(
                    "n1",
                    cluster.node(1).endpoint(),
                    "victim",
                    victim.inputReader().readLine()));
            pull = plane.pull("victim", LARGE, slot, Victim.BYTES);
            await().until(() -> count(0, Counter.READS) > 0 && cluster.loans.get() == 1);
        } finally {
            victim.destroyForcibly().waitFor();
        }
        assertThatThrownBy(pull::get).hasCauseInstanceOf(IOException.class).hasMessageContaining("node victim");
        assertThat(count(0, Counter.READ_FAILURES)).isPositive();
        assertThat(count(0, Counter.READ_BYTES)).isLessThan(Victim.BYTES);

        slot.memory().fill((byte) 0);
        finish(List.of(stream(0, 10), stream(1, 10), pull(100_000)));
        assertThat(slot.memory().mismatch(Arena.ofAuto().allocate(Victim.BYTES)))
                .as("a write after the pull had failed")
                .isEqualTo(-1);
        plane.peers(Map.of("n1", cluster.node(1).endpoint()));
        await().until(() -> cluster.loans.get() == 0);
    }

    /** A process that lends a chunk and pulls one, until it is killed. */
    static final class Victim {
        static final int BYTES = 32 * MIB;

        private Victim() {}

        public static void main(String[] survivor) throws Exception {
            Cluster own = new Cluster(_ -> side(1), Tuning.DEFAULTS);
            DataPlane plane = own.node(0);
            own.chunks.put(LARGE, plane.register(Arena.global().allocate(BYTES).fill((byte) 1)));
            plane.peers(Map.of("survivor", survivor[0]));
            System.out.println(plane.endpoint());
            plane.pull("survivor", LARGE, plane.register(Arena.global().allocate(BYTES)), BYTES)
                    .get();
        }
    }

    private static FabricConfig side(int side) {
        return FabricConfig.defaults()
                .withKind(FabricConfig.Kind.VERBS)
                .withVerbs(List.of("rxe" + side, "rxe" + (side + 2)), List.of());
    }

    private static void impair(String how) throws Exception {
        shell("for end in 0 1 2 3; do tc qdisc replace dev veth$end root netem " + how + "; done");
    }

    /** Small and large messages from one rank to the other, each checked. */
    private Runnable stream(int from, int messages) throws IOException {
        // A job of its own, since a rank takes calls from one thread at a time.
        NativeRank[] job = cluster.job(ranks.size() + 1, from, 1 - from);
        ranks.addAll(List.of(job));
        Runnable send = () -> IntStream.range(0, messages)
                .forEach(i -> assertThat(job[0].send(1, message(i)))
                        .as(job[0]::reason)
                        .isZero());
        Runnable receive = () -> IntStream.range(0, messages).forEach(i -> job[1].expect(0, message(i)));
        return () -> finish(List.of(receive, send));
    }

    private static byte[] message(int number) {
        return Payloads.of(number, SIZES[number % SIZES.length]);
    }

    /** Node 0 pulls a new chunk from node 1, and checks it. */
    private Runnable pull(int length) throws IOException {
        ChunkKey key = new ChunkKey(2, ++chunks, 0);
        Region source = cluster.node(1).register(Arena.ofAuto().allocateFrom(JAVA_BYTE, Payloads.of(chunks, length)));
        Region slot = cluster.node(0).register(Arena.ofAuto().allocate(length));
        cluster.chunks.put(key, source);
        return () -> {
            slot.memory().fill((byte) 0);
            cluster.node(0).pull("n1", key, slot, length).join();
            assertThat(slot.memory().mismatch(source.memory())).isEqualTo(-1);
        };
    }

    private void finish(List<Runnable> work) {
        work.stream()
                .map(each -> CompletableFuture.runAsync(each, threads))
                .toList()
                .forEach(CompletableFuture::join);
    }

    private void assertNothingFailed() {
        for (Counter counter : List.of(Counter.VC_ERRORS, Counter.PULLS_FAILED, Counter.SESSIONS_LOST)) {
            assertThat(count(0, counter) + count(1, counter))
                    .as(counter.label())
                    .isZero();
        }
    }

    private long count(int node, Counter counter) {
        return cluster.node(node).stats().count(counter);
    }

    private int liveRails() {
        return cluster.node(0).stats().peers().get("n1").liveRails();
    }

    private static ConditionFactory await() {
        return Awaitility.await().forever().pollInSameThread();
    }
}
