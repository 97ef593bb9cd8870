package dev.belay.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.Distribution;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.dataplane.testing.Guest;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.TestJob;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** CRIU's dump, migration and restore, over verbs in the guest, whose kernel allows it. {@code make programs} runs this. */
class WholeProcesses {
    private static final String PASSED = "The process lived three times.";

    /** Its count is in its memory alone. */
    private static final String COUNTER =
            "exec 5>>ticks.log; i=0; until [ -e stop ]; do i=$((i+1)); echo tick $i; echo $i >&5; sleep 2; done; exit 7";

    @Test
    void aProcessTreeIsContinuedMovedAndRestored() throws Exception {
        Path logs = Files.createDirectories(Path.of("target/logs/criu").toAbsolutePath());
        assertThat(new Guest()
                        .writable(logs)
                        .timeout(Duration.ofMinutes(25))
                        .property("belay.dist", Distribution.current().root().toString())
                        .property("patience", "600")
                        .environment("BELAY_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=15")
                        .runMain(WholeProcesses.class, logs.toString()))
                .contains(PASSED);
    }

    /** Runs in the guest. */
    public static void main(String[] arguments) throws Exception {
        var options = List.of("--fabric", "verbs", "--device", "rxe0", "--memory", "64MB", "--belay.lease=60s");
        Path logs = Path.of("/dev/shm/logs");
        Path folder = Files.createDirectory(Path.of("/dev/shm/work"));
        try (var cluster = new LocalCluster(Path.of("/tmp"), logs, Lab.PATIENCE, options)) {
            Server head = cluster.startCoordinator("all");
            Server other = cluster.startAgent("other", List.of());
            TestJob job = new TestJob(cluster, "counter");

            Child first = job.belayRun(folder, head, "--criu", "--with", "*.log", "--", "sh", "-c", COUNTER);
            first.awaitLine("tick 2");
            job.checkpoint(Level.DURABLE);
            long ticks = first.output().lines().count();
            first.awaitLine("tick " + (ticks + 1));

            Child spare = job.belayRun(
                    folder, other.awaitReady(), "--spare", "--criu", "--with", "*.log", "--", "sh", "-c", COUNTER);
            spare.awaitThat("wait as a spare", () -> job.status().spares() == 1);
            assertThat(job.migrate(head).cause()).isNull();
            assertThat(first.awaitExit()).isEqualTo(75);
            String next = spare.awaitLine("tick ");
            assertThat(first.output())
                    .contains("tick " + (Long.parseLong(next) - 1) + "\n")
                    .doesNotContain("tick " + next + "\n");

            spare.awaitLine("tick ");
            spare.kill();
            job.awaitState("failed");
            Child third = job.belayRun(folder, head, "--criu", "--with", "*.log", "--", "sh", "-c", COUNTER);
            assertThat(third.awaitLine("tick ")).isEqualTo(next);
            Files.createFile(folder.resolve("stop"));
            assertThat(third.awaitExit()).isEqualTo(7);
            assertThat(Files.readAllLines(folder.resolve("ticks.log")))
                    .doesNotHaveDuplicates()
                    .contains("1", next);
            System.out.println(PASSED);
        } finally {
            Guest.shell("cp " + logs + "/* '" + arguments[0] + "'");
        }
    }
}
