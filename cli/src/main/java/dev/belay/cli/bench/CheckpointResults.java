package dev.belay.cli.bench;

import dev.belay.cli.text.Table;
import dev.belay.cli.text.Units;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** All that one run measured. {@code rounds} begins with the job's first checkpoint. */
record CheckpointResults(
        int ranks,
        long bytesPerRank,
        String storeFileSystem,
        List<Round> rounds,
        double restoreFromMemoryMillis,
        double restoreFromStoreMillis,
        double safePointNanos,
        double idleAgentCpuPercent) {

    /** One checkpoint, and the floors that were timed right after it. */
    record Round(
            double blockedMillis, double durableMillis, double memcpyMillis, double tmpfsMillis, double fsyncMillis) {}

    String report() {
        List<Round> later = rounds.subList(1, rounds.size());
        Spread memcpy = Spread.of(rounds, Round::memcpyMillis);
        Spread tmpfs = Spread.of(rounds, Round::tmpfsMillis);
        Spread fsync = Spread.of(rounds, Round::fsyncMillis);

        var blocked = new Table("RANKS ARE BLOCKED BY", "MEDIAN", "RANGE", "x MEMCPY", "x TMPFS");
        Spread.of(rounds.subList(0, 1), Round::blockedMillis).addTo(blocked, "the first checkpoint", memcpy, tmpfs);
        Spread.of(later, Round::blockedMillis).addTo(blocked, "later checkpoints", memcpy, tmpfs);
        memcpy.addTo(blocked, "memcpy into mapped memory", memcpy, tmpfs);
        tmpfs.addTo(blocked, "a tmpfs file write", memcpy, tmpfs);

        var durable = new Table("TIME UNTIL DURABLE", "MEDIAN", "RANGE", "x FSYNC");
        Spread.of(rounds, Round::durableMillis).addTo(durable, "a checkpoint, in the background", fsync);
        fsync.addTo(durable, "write and fsync, blocking", fsync);

        var rest = new Table();
        rest.add("Restore from memory", number("%.1f ms", restoreFromMemoryMillis));
        rest.add("Restore from the store (page cache warm)", number("%.1f ms", restoreFromStoreMillis));
        rest.add("An idle safe point", number("%.1f ns", safePointNanos));
        rest.add("An idle agent, with its coordinator", number("%.1f%% of a core", idleAgentCpuPercent));

        String shape = "%d ranks of %s on one node, all bytes changed each time, checksums on, store on %s."
                .formatted(ranks, Units.size(bytesPerRank), storeFileSystem);
        return String.join("\n\n", shape, blocked.toString(), durable.toString(), rest.toString());
    }

    private static String number(String format, double value) {
        return String.format(Locale.ROOT, format, value);
    }

    private record Spread(double least, double median, double most) {
        static Spread of(List<Round> rounds, ToDoubleFunction<Round> figure) {
            double[] sorted = rounds.stream().mapToDouble(figure).sorted().toArray();
            int last = sorted.length - 1;
            return new Spread(sorted[0], (sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[last]);
        }

        void addTo(Table table, String label, Spread... floors) {
            Object[] cells = new Object[3 + floors.length];
            cells[0] = label;
            cells[1] = number("%.1f ms", median);
            cells[2] = least == most ? "-" : number("%.1f", least) + " to " + number("%.1f", most);
            for (int i = 0; i < floors.length; i++) {
                cells[3 + i] = number("%.2f", median / floors[i].median);
            }
            table.add(cells);
        }
    }
}
