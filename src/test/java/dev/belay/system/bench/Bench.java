package dev.belay.system.bench;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What all rows share: processes that end with the run, rounds that alternate, and the lines of the table. */
final class Bench implements AutoCloseable {
    static final String ROW = "row: ";
    static final int ROUNDS = Integer.getInteger("rounds", 5);
    static final int ROUND_MILLIS = 300;

    /** Its folder is in memory, as Aeron's must be. */
    final LocalCluster cluster = new LocalCluster(
            Path.of("/dev/shm"), null, Duration.ofMinutes(2), List.of("--fabric", "sockets", "--memory", "64MB"));

    static List<String> java(List<String> options, String classPath, Class<?> main, Object... arguments) {
        var command = new ArrayList<>(List.of(jdkTool("java"), "--enable-native-access=ALL-UNNAMED"));
        command.addAll(options);
        command.addAll(List.of("-cp", classPath, main.getName()));
        Stream.of(arguments).forEach(argument -> command.add(argument.toString()));
        return command;
    }

    static String jdkTool(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    /** The collector and the compiler's settings that the launcher gives a server. */
    List<String> serverJvm() {
        try {
            return Pattern.compile("-XX:(\\+UseSerialGC|Tier4|CompileCommand)[^\\s'\"]*")
                    .matcher(Files.readString(cluster.distribution().launcher()))
                    .results()
                    .map(MatchResult::group)
                    .toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Child start(String name, List<String> command) {
        return cluster.start(name, Map.of(), command.toArray());
    }

    /** Runs a shell command to its end, and returns its output. */
    String shell(String command) {
        Child shell = start("shell", List.of("sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + command));
        shell.awaitSuccess();
        return shell.output();
    }

    /** The numbers of a process's next answer. */
    static long[] answer(Child child) {
        return Arrays.stream(child.awaitLine("= ").split(" ", -1))
                .mapToLong(Long::parseLong)
                .toArray();
    }

    /** Each contender's results. They take turns, so that a machine whose speed drifts treats all alike. */
    static <T> List<List<T>> alternate(List<Supplier<T>> contenders) {
        List<List<T>> results =
                contenders.stream().<List<T>>map(_ -> new ArrayList<>()).toList();
        for (int round = 0; round < ROUNDS; round++) {
            for (int i = 0; i < contenders.size(); i++) {
                results.get(i).add(contenders.get(i).get());
            }
        }
        return results;
    }

    /** Shows every round, and returns the median. */
    static <T> double median(String what, List<T> rounds, ToDoubleFunction<T> figure) {
        double[] values = rounds.stream().mapToDouble(figure).toArray();
        System.out.println(what + ": "
                + String.join(" ", Arrays.stream(values).mapToObj(Bench::text).toList()));
        Arrays.sort(values);
        return values[values.length / 2];
    }

    static void atLeast(double target, String what, double ours, String peer, double theirs) {
        compare(what, ours, peer, theirs, ">= " + target, ours / theirs >= target);
    }

    static void atMost(double target, String what, double ours, String peer, double theirs) {
        compare(what, ours, peer, theirs, "<= " + target, ours / theirs <= target);
    }

    static void alone(String what, double ours, String target, boolean met) {
        row(what, text(ours), "-", "-", "-", target, verdict(met));
    }

    static void untargeted(String what, double ours) {
        row(what, text(ours), "-", "-", "-", "-", "-");
    }

    private static void compare(String what, double ours, String peer, double theirs, String target, boolean met) {
        row(what, text(ours), peer, text(theirs), text(ours / theirs), target, verdict(met));
    }

    private static String verdict(boolean met) {
        return met ? "met" : "MISSED";
    }

    private static void row(String... cells) {
        System.out.println(ROW + String.join("\t", cells));
    }

    private static String text(double value) {
        return (value >= 100 ? "%.0f" : "%.2f").formatted(value);
    }

    @Override
    public void close() {
        cluster.close();
    }
}
