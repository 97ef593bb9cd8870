package dev.belay.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Postgres;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two coordinators on one PostgreSQL catalog. */
class FailoverIT {
    @ParameterizedTest
    @ValueSource(strings = {"KILL", "STOP"})
    void theStandbyTakesOverAndTheOldOneIsFenced(String signal) throws Exception {
        String catalog = Postgres.shared().newDatabase();
        try (var lab = new Lab("failover-" + signal, "--memory", "256MB", "--catalog", catalog)) {
            LocalCluster cluster = lab.cluster();
            int port = Lab.freePort();
            String url = "http://127.0.0.1:" + port;
            Path home = cluster.directory().resolve("standby");
            Server second = lab.startCoordinator(
                    "standby", home, port, Map.of("BELAY_TOKEN", cluster.token()), List.of("--catalog", catalog));
            Child standby = second.process();
            Server a = lab.startNode("a", "--belay.coordinator=" + url);
            Server b = lab.startNode("b", "--belay.coordinator=" + url);
            TestJob job = lab.job("survivor");
            Ranks ranks = job.run(a.awaitReady(), b.awaitReady());
            Epoch before = job.checkpoint(Level.DURABLE);

            standby.awaitThat("stand by", () -> standby.output().contains("Standing by"));
            Api api = new Api(url, cluster.token());
            assertThat(api.job(job.name()).running()).as("through the standby").isTrue();

            long start = System.nanoTime();
            lab.signal(lab.coordinator(), signal);
            second.awaitReady();
            System.out.printf(
                    "After SIG%s the standby answered in %d ms%n", signal, (System.nanoTime() - start) / 1_000_000);
            Epoch after = api.await(api.checkpoint(job.name()), Level.DURABLE, Lab.PATIENCE);
            assertThat(after)
                    .extracting(Epoch::state, Epoch::epoch, Epoch::incarnation)
                    .containsExactly("durable", before.epoch() + 1, 1L);

            if (signal.equals("STOP")) {
                lab.signal(lab.coordinator(), "CONT");
                assertThat(lab.coordinator().awaitExit()).isEqualTo(1);
                assertThat(lab.coordinator().output()).contains("has lost its lock");
            }
            ranks.kill();
            job.launch(b, a).protect("state", 100_000).resume(after.step());
        }
    }
}
