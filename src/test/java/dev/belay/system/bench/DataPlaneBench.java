package dev.belay.system.bench;

import dev.belay.cli.text.Table;
import dev.belay.dataplane.testing.Guest;
import java.io.IOException;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs the rows that its arguments name, or all that have a target, and prints their table. It measures in a network
 * namespace of its own and in the Soft-RoCE guest, so nothing that it does reaches this machine's network.
 */
public final class DataPlaneBench {
    private static final List<String> MESSAGE_ROWS = List.of("rate", "latency", "loss", "allocation", "shapes");
    private static final List<String> TARGETS =
            List.of("rate", "latency", "loss", "allocation", "chunks", "peers", "verbs");

    private DataPlaneBench() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        var rows = new ArrayList<>(arguments.length == 0 ? TARGETS : List.of(arguments));
        if (!rows.stream().allMatch(row -> TARGETS.contains(row) || MESSAGE_ROWS.contains(row))) {
            System.err.println("The rows are " + String.join(", ", TARGETS) + " and shapes, not " + rows);
            System.exit(2);
        }
        boolean verbs = rows.removeIf("verbs"::equals);
        String output = rows.isEmpty() ? "" : inNamespace(rows);
        if (verbs) {
            output += new Guest()
                    .cpus(2)
                    .property("belay.dist", System.getProperty("belay.dist"))
                    .property("rounds", Integer.toString(Bench.ROUNDS))
                    .runMain(InGuest.class);
        }
        var table = new Table("what", "Belay", "peer", "", "ratio", "target", "");
        output.lines()
                .filter(line -> line.startsWith(Bench.ROW))
                .forEach(line ->
                        table.add((Object[]) line.substring(Bench.ROW.length()).split("\t")));
        System.out.println("\n" + table);
    }

    private static String inNamespace(List<String> rows) throws IOException, InterruptedException {
        var options = List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dbelay.dist=" + System.getProperty("belay.dist"),
                "-Drounds=" + Bench.ROUNDS);
        var builder = new ProcessBuilder("unshare", "--map-root-user", "--net").redirectErrorStream(true);
        builder.command()
                .addAll(Bench.java(options, System.getProperty("java.class.path"), InNamespace.class, rows.toArray()));
        Process process = builder.start();
        Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
        var output = new StringBuilder();
        try (Stream<String> lines = process.inputReader().lines()) {
            lines.forEach(line -> {
                System.out.println(line);
                output.append(line).append('\n');
            });
        }
        if (process.waitFor() != 0) {
            System.exit(1);
        }
        return output.toString();
    }

    static final class InNamespace {
        private InNamespace() {}

        public static void main(String[] rows) throws IOException {
            // It changes loopback and the firewall. In a new namespace, nothing has an address yet.
            if (NetworkInterface.getByName("lo") != null) {
                throw new IllegalStateException("This runs only in a new network namespace");
            }
            try (var bench = new Bench()) {
                bench.shell("ip link set lo up");
                Messages messages = Stream.of(rows).anyMatch(MESSAGE_ROWS::contains) ? new Messages(bench) : null;
                var chunks = new Chunks(bench);
                for (String row : rows) {
                    switch (row) {
                        case "rate" -> messages.rate();
                        case "latency" -> messages.latency();
                        case "loss" -> messages.rateUnderLoss();
                        case "allocation" -> messages.allocation();
                        case "shapes" -> messages.shapes();
                        case "chunks" -> chunks.overSockets();
                        case "peers" -> chunks.idlePeers();
                        default -> throw new IllegalArgumentException(row);
                    }
                }
            }
        }
    }

    static final class InGuest {
        private InGuest() {}

        public static void main(String[] arguments) {
            try (var bench = new Bench()) {
                new Chunks(bench).overVerbs();
            }
        }
    }
}
