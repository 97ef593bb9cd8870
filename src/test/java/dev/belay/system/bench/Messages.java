package dev.belay.system.bench;

import static dev.belay.system.bench.Bench.ROUND_MILLIS;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.Server;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.system.lab.Lab;
import java.io.File;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The rows of messages from rank to rank, through two agents of the distribution. */
final class Messages {
    private static final int BYTES = 64;
    private static final int WARM_UP_MILLIS = 1000;
    private static final int WARM_UP_ROUNDS = 10;
    private static final Pattern ALLOCATED = Pattern.compile("\"belay-dataplane\" .* allocated=(\\d+)([BK]) ");

    private final Bench bench;
    private final List<Server> agents;
    private final Pair belay;
    private int aeronPort = 20_000;

    Messages(Bench bench) {
        this.bench = bench;
        agents = List.of(
                bench.cluster.startCoordinator("all"),
                bench.cluster.startAgent("other", List.of()).awaitReady());
        belay = warm(ranks("Belay", agents));
    }

    void rate() {
        rate("64 B messages, millions a second");
    }

    void rateUnderLoss() {
        try (var _ = new Loss(bench)) {
            rate("the same under 1% loss");
        }
    }

    private void rate(String what) {
        var results = race(AeronSetup.FOR_RATE, pair -> pair.stream(BYTES, ROUND_MILLIS));
        List<Figure> best = results.best("M/s", stream -> stream.perSecond() / 1e6, Figure.ORDER);
        Bench.atLeast(2, what, best.get(0).value, best.get(1).name, best.get(1).value);
    }

    void latency() {
        var results = race(AeronSetup.FOR_LATENCY, pair -> pair.echo(BYTES, ROUND_MILLIS));
        latency(results, "median", Pair.Latency::medianMicros);
        latency(results, "99th percentile", Pair.Latency::p99Micros);
    }

    private static void latency(Results<Pair.Latency> results, String which, ToDoubleFunction<Pair.Latency> micros) {
        List<Figure> best = results.best(which, micros, Figure.ORDER.reversed());
        Bench.atMost(1, "64 B one way, " + which + ", us", best.get(0).value, best.get(1).name, best.get(1).value);
    }

    /** Both agents' data plane threads, by the JVM's own count, which it gives to the nearest KiB at worst. */
    void allocation() {
        long before = allocated();
        long messages = belay.stream(BYTES, 4 * ROUND_MILLIS).messages();
        long bytes = allocated() - before;
        System.out.println(bytes + " bytes were allocated during " + messages + " messages");
        // Less than a byte for each datagram, so that nothing on the path of a message can be allocating.
        boolean none = bytes < messages * BYTES / Fabric.MAX_DATAGRAM_BYTES;
        Bench.alone("allocation, bytes a message", (double) bytes / messages, "0", none);
    }

    /** Other sizes and places than the targets name, so that a cliff shows. */
    void shapes() {
        try (Pair local = ranks("local", List.of(agents.getFirst(), agents.getFirst()))) {
            for (Pair pair : List.of(belay, local)) {
                for (int bytes : List.of(8, 64, 1 << 10, 16 << 10, 64 << 10, 128 << 10, 1 << 20)) {
                    String shape = bytes + " B, " + (pair.equals(local) ? "one node" : "two nodes");
                    pair.stream(bytes, ROUND_MILLIS);
                    Bench.untargeted(
                            shape + ", MB/s", pair.stream(bytes, ROUND_MILLIS).perSecond() * bytes / 1e6);
                    Bench.untargeted(
                            shape + ", one way, us",
                            pair.echo(bytes, ROUND_MILLIS / 2).medianMicros());
                }
            }
        }
    }

    private record Figure(String name, double value) {
        static final Comparator<Figure> ORDER = Comparator.comparingDouble(Figure::value);
    }

    private record Entry(Pair pair, Placement placement) {
        String name() {
            return pair.name() + ", " + placement.words;
        }
    }

    private record Results<T>(List<Entry> entries, List<List<T>> rounds) {
        /** The best median of Belay, and that of Aeron. */
        List<Figure> best(String what, ToDoubleFunction<T> figure, Comparator<Figure> order) {
            List<Figure> medians = IntStream.range(0, entries.size())
                    .mapToObj(i -> {
                        String name = entries.get(i).name();
                        return new Figure(name, Bench.median(name + ", " + what, rounds.get(i), figure));
                    })
                    .toList();
            int ours = Placement.values().length;
            return List.of(
                    Collections.max(medians.subList(0, ours), order),
                    Collections.max(medians.subList(ours, medians.size()), order));
        }
    }

    private <T> Results<T> race(List<AeronSetup> setups, Function<Pair, T> round) {
        List<Pair> pairs = new ArrayList<>(List.of(belay));
        try {
            setups.forEach(setup -> pairs.add(aeron(setup)));
            for (int i = 0; i < WARM_UP_ROUNDS; i++) {
                var _ = pairs.stream().map(round).toList();
            }
            List<Entry> entries = pairs.stream()
                    .flatMap(pair -> Stream.of(Placement.values()).map(placement -> new Entry(pair, placement)))
                    .toList();
            return new Results<>(
                    entries,
                    Bench.alternate(entries.stream()
                            .<Supplier<T>>map(entry -> () -> {
                                entry.placement.apply(bench, entry.pair);
                                return round.apply(entry.pair);
                            })
                            .toList()));
        } finally {
            pairs.stream().skip(1).forEach(Pair::close);
        }
    }

    private Pair ranks(String name, List<Server> nodes) {
        return new Pair(
                name,
                bench.cluster.launch(name, nodes, Lab.program("messenger")),
                nodes.stream().map(Server::process).toList());
    }

    private static Pair warm(Pair pair) {
        pair.echo(BYTES, WARM_UP_MILLIS);
        pair.stream(BYTES, WARM_UP_MILLIS);
        return pair;
    }

    private Pair aeron(AeronSetup setup) {
        // Aeron's jar has the Agrona that it was built with, so the data plane's stays off its class path.
        String classPath = String.join(
                File.pathSeparator,
                Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                        .filter(entry -> entry.contains("aeron-all") || entry.endsWith("test-classes"))
                        .toList());
        aeronPort += 2;
        List<Child> ends = IntStream.range(0, 2)
                .mapToObj(rank -> {
                    var options = new ArrayList<>(setup.options());
                    options.add("-Daeron.dir=" + bench.cluster.directory().resolve("aeron-" + (aeronPort + rank)));
                    return bench.start("aeron", Bench.java(options, classPath, AeronNode.class, rank, aeronPort));
                })
                .toList();
        return new Pair("Aeron, " + setup.name(), ends, List.of());
    }

    private long allocated() {
        long bytes = 0;
        for (Server agent : agents) {
            String threads = bench.shell(
                    Bench.jdkTool("jcmd") + " " + agent.process().handle().pid() + " Thread.print -e");
            Matcher found = ALLOCATED.matcher(threads);
            if (!found.find()) {
                throw new IllegalStateException("No data plane thread has allocated under 100 MB in " + threads);
            }
            bytes += Long.parseLong(found.group(1)) << (found.group(2).equals("K") ? 10 : 0);
        }
        return bytes;
    }
}
