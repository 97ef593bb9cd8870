package dev.belay.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Node;
import dev.belay.cli.demo.Failover;
import dev.belay.cli.local.Distribution;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.dataplane.testing.Guest;
import dev.belay.system.lab.Meters;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The demo's story on the kernel's verbs stack, in the Soft-RoCE guest, with 2% of all packets lost. */
class VerbsIT {
    private static final int PLATE = 768;
    private static final String PASSED = "The story held over verbs.";

    @Test
    void aKilledNodeIsRestoredByRdmaRead() throws Exception {
        Path logs = Files.createDirectories(Path.of("target/logs/verbs").toAbsolutePath());

        String output = new Guest()
                .writable(logs)
                .timeout(Duration.ofMinutes(20))
                .property("belay.dist", Distribution.current().root().toString())
                .environment("BELAY_JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=15")
                .runMain(VerbsIT.class, logs.toString());

        assertThat(output).contains(PASSED);
    }

    /** Runs in the guest. */
    public static void main(String[] arguments) throws Exception {
        Guest.shell("tc qdisc add dev veth0 root netem loss 2%; tc qdisc add dev veth1 root netem loss 2%");
        // One emulated CPU serves every process, so any of them may be silent for long.
        var options =
                List.of("--fabric", "verbs", "--memory", "64MB", "--belay.lease=40s", "--belay.pause-timeout=60s");
        Path logs = Path.of("/tmp/verbs-logs");
        try (var cluster = new LocalCluster(Path.of("/tmp"), logs, Duration.ofMinutes(10), options)) {
            var outcome = new Failover(cluster, PLATE, VerbsIT::device, System.out::println).run();

            assertThat(outcome.identical()).as("the grids are identical").isTrue();
            assertThat(outcome.resumedStep()).isEqualTo(outcome.epoch().step());
            long fromPartner = outcome.restore().bytes().partner();
            assertThat(fromPartner).isGreaterThanOrEqualTo(PLATE * PLATE * Double.BYTES / 3);
            assertThat(outcome.restore().bytes().store()).isZero();
            assertThat(cluster.api().nodes()).extracting(Node::fabric).containsOnly("verbs");

            Meters all = Meters.of(cluster, outcome.nodes().toArray(Server[]::new));
            for (String counter : List.of("datagrams_sent", "datagrams_received", "retransmits", "reads")) {
                double total = all.sum("belay_dataplane_" + counter + "_total");
                System.out.println(counter + ": " + (long) total);
                assertThat(total).as(counter).isPositive();
            }
            Meters spare = Meters.of(cluster, outcome.nodes().get(1));
            assertThat(spare.sum("belay_dataplane_read_bytes_total")).isGreaterThanOrEqualTo((double) fromPartner);
            String checkup = new Api(outcome.nodes().get(1).url(), cluster.token())
                    .checkUp()
                    .toString();
            System.out.println(checkup);
            assertThat(checkup)
                    .contains(
                            "10.77.0.2 (chosen)",
                            "link-local",
                            "enough for a pool",
                            "peer node-a",
                            "peer node-c",
                            "read 16 KiB")
                    .doesNotContain("\"problem\"");
            Guest.shell("tc -s qdisc show dev veth0 | grep -E 'dropped [1-9]'");
            System.out.println(PASSED);
        } finally {
            Guest.shell("cp " + logs + "/* '" + arguments[0] + "'");
        }
    }

    /** The node that is killed and its spare are across the lossy link from both their neighbours. */
    private static List<String> device(String node) {
        return List.of("--device", node.equals("node-b") || node.equals("node-d") ? "rxe1" : "rxe0");
    }
}
