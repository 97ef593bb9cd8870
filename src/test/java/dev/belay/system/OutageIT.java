package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.net.URI;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Belay's own trouble never kills a job, and costs it no checkpoint. */
class OutageIT {
    private static final List<String> OPTIONS = List.of("--memory", "256MB", "--belay.lease=4s");

    private static Lab lab;
    private static Child coordinator;

    @BeforeAll
    static void start() {
        lab = new Lab("outage", OPTIONS.toArray(String[]::new)).startNodes("a", "b");
        coordinator = lab.cluster().coordinator().process();
    }

    @AfterAll
    static void stop() {
        lab.close();
    }

    /** Kills the coordinator, does something meanwhile, and starts it again where the agents expect it. */
    private static void withoutCoordinator(AutoCloseable meanwhile) throws Exception {
        LocalCluster cluster = lab.cluster();
        Server old = cluster.coordinator();
        int port = URI.create(old.url()).getPort();
        coordinator.kill();
        Files.delete(old.home().resolve("url"));
        meanwhile.close();
        var command = new ArrayList<Object>(List.of(
                cluster.distribution().launcher(),
                "server",
                "--role",
                "coordinator",
                "--port",
                port,
                "--store",
                cluster.store()));
        command.addAll(OPTIONS);
        coordinator = cluster.start("head", Map.of("BELAY_HOME", old.home().toString()), command.toArray());
        new Server("head", old.home(), coordinator).awaitReady();
    }

    @Test
    void ranksRunOnWhileTheirAgentRestartsAndTheNextEpochCommits() {
        try (TestJob job = lab.job("agent-restart")) {
            Ranks ranks = job.run(lab.node("a"), lab.node("b"));
            job.checkpoint(COMMITTED);

            lab.node("b").process().kill();
            ranks.get(1).awaitProgress();
            lab.startNodes("b");

            Epoch epoch = job.checkpoint(DURABLE);
            assertThat(epoch.incarnation()).isEqualTo(1);
            ranks.kill();
            job.launch(lab.node("a"), lab.node("b")).protect("state", 100_000).resume(epoch.step());
        }
    }

    /** The ranks die on any message that is lost, repeated or from an undone past. */
    @Test
    void aJobWhoseMessagesWentWithAnAgentRollsBack() {
        try (TestJob job = lab.job("vc-agent-restart")) {
            var ranks = new Ranks(List.of(
                    job.start(lab.node("a"), 0, 2, Lab.program("tokens"), 1),
                    job.start(lab.node("b"), 1, 2, Lab.program("tokens"), 1)));
            job.awaitState("running");
            Epoch epoch = job.checkpoint(COMMITTED);

            lab.node("b").process().kill();
            lab.startNodes("b");

            assertThat(job.awaitIncarnationAfter(1).restore().epoch()).isEqualTo(epoch.epoch());
            String before = ranks.get(1).ask("report").text();
            eventually().until(() -> !ranks.get(1).ask("report").text().equals(before));
            job.checkpoint(COMMITTED);
            assertThat(ranks.all()).allMatch(rank -> rank.process().alive());
        }
    }

    @Test
    void anAgentThatIsToldToEndFlushesFirst() {
        try (TestJob job = lab.job("agent-end")) {
            Ranks ranks = job.launch(lab.node("b")).protect("state", 40 << 20).fresh();
            ranks.succeed("fill 1").succeed("checkpoint 1");

            lab.node("b").process().handle().destroy();
            lab.node("b").process().awaitExit();

            assertThat(job.status().lastDurable().step()).isEqualTo(1);
            assertThat(ranks.get(0).process().alive()).isTrue();
            lab.startNodes("b");
            eventually().until(() -> job.status().attached() == 1);
        }
    }

    @Test
    void whatRanksCaptureWithoutTheCoordinatorCommitsWhenItIsBack() throws Exception {
        try (TestJob job = lab.job("coordinator-restart")) {
            Ranks ranks = job.launch(lab.node("a"), lab.node("b"))
                    .protect("state", 3_000_000)
                    .fresh()
                    .save(1, DURABLE);

            withoutCoordinator(() -> {
                for (int step = 2; step <= 9; step++) {
                    ranks.succeed("fill " + step).succeed("checkpoint " + step);
                }
            });

            eventually().until(() -> job.status().lastDurable().step() == 9);
            assertThat(job.status().incarnation()).isEqualTo(1);
            ranks.save(10, COMMITTED).kill();
            job.launch(lab.node("b"), lab.node("a")).protect("state", 3_000_000).resume(10);
        }
    }

    @Test
    void aLostCatalogIsRebuiltFromTheStoreAndTheAgents() throws Exception {
        try (TestJob durable = lab.job("durable");
                TestJob committed = lab.job("committed");
                TestJob running = lab.job("running");
                var _ = committed.blockStore()) {
            durable.launch(lab.node("a"))
                    .protect("state", 1000)
                    .fresh()
                    .save(1, DURABLE)
                    .save(2, DURABLE)
                    .kill();
            committed
                    .launch(lab.node("a"), lab.node("b"))
                    .protect("state", 1000)
                    .fresh()
                    .save(3, COMMITTED)
                    .kill();
            running.run(lab.node("a"), lab.node("b"));
            long before = running.checkpoint(DURABLE).epoch();

            withoutCoordinator(() -> {
                for (String file : List.of("catalog.db", "catalog.db-wal", "catalog.db-shm")) {
                    Files.deleteIfExists(lab.cluster().coordinator().home().resolve(file));
                }
            });

            durable.launch(lab.node("b")).protect("state", 1000).resume(2);
            committed
                    .launch(lab.node("b"), lab.node("b"))
                    .protect("state", 1000)
                    .resume(3);
            running.awaitState("running");
            assertThat(running.checkpoint(DURABLE).epoch()).isGreaterThan(before);
        }
    }
}
