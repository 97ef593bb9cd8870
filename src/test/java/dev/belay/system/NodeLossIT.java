package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Job;
import dev.belay.cli.api.Node;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Nodes die and take their memory with them. */
class NodeLossIT {
    private static final long BYTES = (5 << 20) + 3;

    @Test
    void theDemoResumesFromAPartnerOverSockets() {
        try (var cluster = Lab.cluster("demo")) {
            Path logs = Path.of("target/logs/demo/cluster");
            String temporary = "-Djava.io.tmpdir=" + cluster.directory();

            Child demo = cluster.start(
                    "demo",
                    Map.of("BELAY_JAVA_OPTS", temporary),
                    cluster.distribution().launcher(),
                    "demo",
                    "--logs",
                    logs);

            // Line by line, so that each part of the story has the whole of the patience.
            for (int line = 0; line < 11; line++) {
                demo.awaitLine("");
            }
            demo.awaitSuccess();
            assertThat(demo.output())
                    .contains("kill -9", "Resumed at step", "0 B from the store", "identical, bit for bit")
                    .containsPattern("MiB from a partner's");
            assertThat(cluster.directory()).as("what the demo left").isDirectoryNotContaining("glob:**/belay-*");
        }
    }

    @Test
    void oneNodeIsRestoredFromItsPartnerAndAllFromTheStore() throws Exception {
        try (var lab =
                new Lab("node-loss", "--memory", "256MB", "--belay.lease=3s").startNodes("a", "b", "bystander")) {
            TestJob job = lab.job("replaced");
            Ranks ranks = job.launch(lab.node("a"), lab.node("b"))
                    .protect("state", BYTES)
                    .fresh();
            job.saveToEveryTier(ranks, 1);

            lab.node("b").process().kill();
            ranks.kill();
            lab.cluster().awaitDown(lab.node("b"));
            lab.startNodes("c");
            ranks = job.launch(lab.node("a"), lab.node("c"))
                    .protect("state", BYTES)
                    .resume(1);

            Job.Tiers tiers = job.restore().bytes();
            assertThat(tiers.memory()).isGreaterThanOrEqualTo(BYTES);
            assertThat(tiers.partner()).isGreaterThanOrEqualTo(BYTES);
            assertThat(tiers.store()).isZero();

            Stream.of("a", "c", "bystander")
                    .forEach(node -> lab.node(node).process().kill());
            ranks.kill();
            lab.startNodes("d");
            ranks = job.launch(lab.node("d"), lab.node("d"))
                    .protect("state", BYTES)
                    .resume(1);

            tiers = job.restore().bytes();
            assertThat(tiers.store()).isGreaterThanOrEqualTo(2 * BYTES);
            assertThat(tiers.memory() + tiers.partner()).isZero();
            eventually()
                    .untilAsserted(() -> assertThat(lab.api().nodes())
                            .filteredOn("state", "up")
                            .extracting(Node::name)
                            .containsExactly("d"));
            ranks.save(2, DURABLE);
        }
    }
}
