package dev.belay.system.bench;

import static dev.belay.system.bench.PlaneNode.CHUNK;

import dev.belay.cli.local.Child;
import dev.belay.dataplane.testing.Jvm;
import java.util.List;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The rows of bare data planes in processes of their own. Rates are in MB/s. */
final class Chunks {
    /** Far more than the caches hold, as a checkpoint is. The peers move one buffer again and again. */
    private static final int POOL_CHUNKS = 256;

    private static final int GUEST_POOL_CHUNKS = 16;
    private static final int SECOND = 1000;

    /** Both are past the cap on read connections, which are the agent's and not any peer's. */
    private static final int FEW_PEERS = 80;

    private static final int MANY_PEERS = 280;

    private final Bench bench;
    private int port = 21_000;

    Chunks(Bench bench) {
        this.bench = bench;
    }

    void overSockets() {
        Child holder = PlaneNode.start(bench, bench.serverJvm(), "sockets", POOL_CHUNKS, 1);
        Child puller = PlaneNode.start(bench, bench.serverJvm(), "sockets", POOL_CHUNKS, 1);
        PlaneNode.introduce(holder, puller);
        rate(puller, "pull", 8 * SECOND);
        var rounds =
                Bench.alternate(List.<Supplier<Double>>of(() -> rate(puller, "pull", SECOND), this::ucx, this::iperf));
        String what = "chunks over sockets, MB/s";
        double ours = Bench.median("Belay", rounds.get(0), rate -> rate);
        Bench.atLeast(5, what, ours, "UCX get over TCP", Bench.median("UCX", rounds.get(1), rate -> rate));
        Bench.atLeast(0.7, what, ours, "iperf3", Bench.median("iperf3", rounds.get(2), rate -> rate));
        List.of(holder, puller).forEach(Child::kill);
    }

    /** In the guest. */
    void overVerbs() {
        Child holder = PlaneNode.start(bench, Jvm.LIGHT, "rxe0", GUEST_POOL_CHUNKS, 1);
        Child puller = PlaneNode.start(bench, Jvm.LIGHT, "rxe1", GUEST_POOL_CHUNKS, 1);
        PlaneNode.introduce(holder, puller);
        // Under emulation, the compiler needs a third of the machine for this long.
        rate(puller, "pull", 30 * SECOND);
        var rounds = Bench.alternate(List.<Supplier<Double>>of(
                () -> rate(puller, "pull", 2 * SECOND), () -> rate(puller, "move", 2 * SECOND), this::perftest));
        double checked = Bench.median("Belay", rounds.get(0), rate -> rate);
        double moved = Bench.median("Belay, checked afterwards", rounds.get(1), rate -> rate);
        double theirs = Bench.median("ib_read_bw", rounds.get(2), rate -> rate);
        Bench.atLeast(0.85, "chunks over Soft-RoCE, MB/s", checked, "ib_read_bw", theirs);
        Bench.atLeast(0.85, "the same, CRC32C not timed", moved, "ib_read_bw", theirs);
    }

    /** What each further peer adds to a process, once a chunk has been pulled from it. */
    void idlePeers() {
        Child crowd = PlaneNode.start(bench, Jvm.LIGHT, "sockets", 2, MANY_PEERS);
        // Without thread-local buffers and dead wood, the heap's use is exactly what lives.
        var exact = List.of("-XX:+UseSerialGC", "-XX:-UseTLAB", "-XX:MarkSweepDeadRatio=0");
        Child hub = PlaneNode.start(bench, exact, "sockets", 2, 1);
        List<String> endpoints = List.of(crowd.awaitLine("endpoints ").split(" "));
        ask(crowd, "peers " + hub.awaitLine("endpoints "));
        long[] few = memory(hub, endpoints, 0, FEW_PEERS);
        long[] many = memory(hub, endpoints, FEW_PEERS, MANY_PEERS);
        System.out.println(
                "descriptors: " + few[1] + " with " + FEW_PEERS + " peers, " + many[1] + " with " + MANY_PEERS);
        double bytes = (double) (many[0] - few[0]) / (MANY_PEERS - FEW_PEERS);
        Bench.alone("a connected, idle peer, bytes", bytes, "< 4096", bytes < 4096 && many[1] <= few[1]);
        List.of(crowd, hub).forEach(Child::kill);
    }

    private static long[] memory(Child hub, List<String> endpoints, int from, int to) {
        ask(hub, "peers " + String.join(" ", endpoints.subList(0, to)));
        if (ask(hub, "greet " + from + " " + to)[0] != to) {
            throw new IllegalStateException("Not all of " + to + " peers are connected");
        }
        return ask(hub, "memory");
    }

    private static long[] ask(Child node, String command) {
        node.tell(command);
        return Bench.answer(node);
    }

    private static double rate(Child puller, String verb, int millis) {
        long[] answer = ask(puller, verb + " " + millis);
        return answer[0] * 1e3 / answer[1];
    }

    private double iperf() {
        String common = "iperf3 -p " + ++port;
        String output = againstServer(common + " -s -1 -B 127.0.0.1", common + " -c 127.0.0.1 -t 1 -f m -l " + CHUNK);
        return number(output, "([\\d.]+) Mbits/sec +receiver") / 8;
    }

    private double ucx() {
        String common = "UCX_TLS=tcp UCX_NET_DEVICES=lo ucx_perftest -p " + ++port;
        String output = againstServer(common, common + " 127.0.0.1 -t ucp_get -w 50 -n 400 -s " + CHUNK);
        return number(output, "Final:(?: +[\\d.]+){5} +([\\d.]+)") * CHUNK / 1e6;
    }

    private double perftest() {
        String common = "ib_read_bw -x 1 -F -n 200 -s " + CHUNK + " -p " + ++port;
        String output = againstServer(common + " -d rxe0", common + " -d rxe1 127.0.0.1");
        return number(output, CHUNK + "(?: +[\\d.]+){2} +([\\d.]+)") * CHUNK / 1e6;
    }

    /** Returns the client's output. */
    private String againstServer(String server, String client) {
        return bench.shell("""
                %s >/dev/null &
                until ss -Hltn 'sport = :%d' | grep -q .; do kill -0 $!; sleep 0.02; done
                %s
                wait
                """.formatted(server, port, client));
    }

    private static double number(String output, String pattern) {
        Matcher found = Pattern.compile(pattern).matcher(output);
        if (!found.find()) {
            throw new IllegalStateException("There is no " + pattern + " in:\n" + output);
        }
        return Double.parseDouble(found.group(1));
    }
}
