package dev.belay.system.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/** What some servers have taken, in all. {@code privateBytes} is resident memory outside the pool and mapped files. */
public record Footprint(long heapBytes, long privateBytes, long descriptors, long threads) {
    public static Footprint of(LocalCluster cluster, Child... servers) {
        return Stream.of(servers)
                .map(server -> of(cluster, server.handle().pid()))
                .reduce(Footprint::plus)
                .orElseThrow();
    }

    public void assertNoMoreThan(Footprint before, long heapSlack) {
        assertThat(heapBytes).as("heap").isLessThan(before.heapBytes + heapSlack);
        assertThat(descriptors).as("descriptors").isLessThanOrEqualTo(before.descriptors + 10);
        assertThat(threads).as("threads").isLessThanOrEqualTo(before.threads + 40);
    }

    private static Footprint of(LocalCluster cluster, long pid) {
        Child jcmd = cluster.start(
                "jcmd",
                Map.of(),
                cluster.distribution().root().resolve("lib/runtime/bin/jcmd"),
                pid,
                "GC.class_histogram");
        long heap = Long.parseLong(jcmd.awaitLine("Total").strip().split(" +", -1)[1]);
        String resident = cluster.start("status", Map.of(), "cat", "/proc/" + pid + "/status")
                .awaitLine("RssAnon:");
        return new Footprint(
                heap, Long.parseLong(resident.replaceAll("\\D", "")) << 10, count(pid, "fd"), count(pid, "task"));
    }

    private static long count(long pid, String what) {
        return Path.of("/proc/" + pid, what).toFile().list().length;
    }

    private Footprint plus(Footprint other) {
        return new Footprint(
                heapBytes + other.heapBytes,
                privateBytes + other.privateBytes,
                descriptors + other.descriptors,
                threads + other.threads);
    }
}
