package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Damage;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Belay's own trouble never kills a job, and costs it no checkpoint. */
class OutageIT {
    private static final List<String> OPTIONS = List.of("--memory", "256MB", "--belay.lease=4s");

    private static final int MIB = 1 << 20;

    private static Lab lab;

    @BeforeAll
    static void start() {
        lab = new Lab("outage", OPTIONS.toArray(String[]::new)).startNodes("a", "b");
    }

    @AfterAll
    static void stop() {
        lab.close();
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
    void aJobRollsBackWhenAVcFailsThatNoRankIsUsing() {
        try (TestJob job = lab.job("idle-vc")) {
            Ranks ranks = job.launch(lab.node("a"), lab.node("b")).fresh();
            assertThat(ranks.get(0).ask("send 1 7").code()).isEqualTo(Puppet.Reply.OK);
            assertThat(ranks.get(1).ask("recv 0").text()).isEqualTo("7");

            lab.signal(lab.node("b").process(), "STOP");
            eventually()
                    .until(() -> lab.cluster().api().nodes().stream()
                            .anyMatch(node -> node.state().equals("down")));
            lab.signal(lab.node("b").process(), "CONT");

            eventually().until(job::status, now -> now.incarnation() == 2);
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

            lab.withoutCoordinator(() -> {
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
                TestJob decided = lab.job("decided").set("keep", 2).set("replicas", 0);
                TestJob damaged = lab.job("damaged");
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
            Ranks ranks =
                    decided.launch(lab.node("a")).protect("state", 1000).fresh().save(1, DURABLE);
            lab.api().pin(decided.name(), 1, true);
            ranks.save(2, DURABLE).save(3, DURABLE).save(4, DURABLE).kill();
            decided.awaitState("failed");
            lab.api().restart(decided.name(), 3L);
            decided.launch(lab.node("a")).protect("state", 1000).resume(3).kill();
            eventually()
                    .ignoreExceptions()
                    .until(() -> Files.readString(
                                    decided.stored("records", ".record").getLast())
                            .contains("\"resumeFrom\":null,\"rewind\":{"));
            damaged.launch(lab.node("a"))
                    .protect("state", 1000)
                    .fresh()
                    .save(1, DURABLE)
                    .save(2, DURABLE)
                    .kill();
            Path manifest = damaged.stored("manifests", ".manifest").getLast();
            Damage.flip(manifest, 100);
            running.run(lab.node("a"), lab.node("b"));
            long before = running.checkpoint(DURABLE).epoch();

            lab.withoutCoordinator(lab::deleteCatalog);

            durable.launch(lab.node("b")).protect("state", 1000).resume(2);
            committed
                    .launch(lab.node("b"), lab.node("b"))
                    .protect("state", 1000)
                    .resume(3);
            decided.launch(lab.node("b")).protect("state", 1000).resume(3);
            assertThat(decided.status()).matches(job -> job.keep() == 2 && job.replicas() == 0);
            assertThat(decided.durable()).containsExactly(4L, 3L, 1L);
            // Its agent still has the epoch whose manifest is damaged, and it is stored again.
            damaged.launch(lab.node("b")).protect("state", 1000).resume(2);
            eventually().until(() -> damaged.durable().contains(2L) && !Files.exists(manifest));
            running.awaitState("running");
            assertThat(running.checkpoint(DURABLE).epoch()).isGreaterThan(before);
        }
    }

    @Test
    void theCoordinatorDiesWithAnEpochInEachPhase() throws Exception {
        Server a = lab.node("a");
        Server b = lab.node("b");
        try (TestJob pausing = lab.job("pausing");
                TestJob capturing = lab.job("capturing");
                TestJob replicating = lab.job("replicating").set("replicas", 0);
                TestJob committed = lab.job("committed")) {
            pausing.launch(a, b).protect("state", 1000).fresh().save(1, DURABLE).kill();
            Ranks paused = pausing.launch(a, b).protect("state", 1000);
            Epoch first = lab.api().checkpoint(pausing.name());

            Ranks half = capturing
                    .launch(a, b)
                    .protect("state", 1000)
                    .fresh()
                    .save(1, COMMITTED)
                    .succeed("fill 2");
            half.get(0).ask("checkpoint 2");

            Ranks alone = replicating.launch(a).protect("state", 1000).fresh();
            Ranks spread = committed.launch(a, b).protect("state", 1000).fresh();
            try (var _ = replicating.blockStore();
                    var _ = committed.blockStore()) {
                alone.succeed("fill 1").succeed("checkpoint 1");
                spread.save(1, COMMITTED);
                eventually()
                        .untilAsserted(() -> assertThat(Stream.of(pausing, capturing, replicating, committed)
                                        .map(job -> lab.api()
                                                .epochs(job.name())
                                                .getFirst()
                                                .state()))
                                .containsExactly("pausing", "capturing", "replicating", "committed"));
                lab.coordinator().kill();
            }
            lab.withoutCoordinator(() -> {});

            assertThat(pausing.settle(first, COMMITTED).cause()).contains("the coordinator restarted");
            paused.resume(1);
            eventually().until(() -> capturing.status().attached() == 2);
            half.get(1).ask("checkpoint 2");
            for (TestJob job : List.of(capturing, replicating, committed)) {
                long step = job == capturing ? 2 : 1;
                eventually().until(() -> job.status().lastDurable(), epoch -> epoch != null && epoch.step() == step);
                job.reader(b, 0).expect("read 0 " + step + " 8", 0);
            }
        }
    }

    /** No file may grow past 2 MiB, which is to the agents what a full disk is. */
    @Test
    void aStoreThatTakesNoMoreStopsNoCheckpointAndAFullPoolLosesNone() throws Exception {
        Server a = lab.node("a");
        Server b = lab.node("b");
        try (TestJob job = lab.job("full");
                TestJob greedy = lab.job("greedy")) {
            Ranks ranks = job.launch(a, b).protect("state", 10 * MIB).fresh();
            job.saveToEveryTier(ranks, 1);
            Ranks other = greedy.launch(a).protect("state", 200 * MIB).fresh().succeed("fill 1");
            limitFiles("" + 2 * MIB);
            try {
                for (int step = 2; step <= 12; step++) {
                    ranks.save(step, COMMITTED);
                }
                eventually()
                        .untilAsserted(
                                () -> assertThat(Meters.of(lab.cluster(), a).sum("belay_pool_used_bytes"))
                                        .isLessThan(50.0 * MIB));
                eventually()
                        .untilAsserted(() -> assertThat(lab.http("GET", "/actuator/health", null))
                                .matches(health -> health.statusCode() == 503
                                        && health.body().contains("File too large")));
                assertThat(Meters.of(lab.cluster(), a, b).sum("belay_store_stalled"))
                        .isPositive();
                eventually()
                        .untilAsserted(() ->
                                assertThat(job.status().lastCommitted().cause()).contains("File too large"));

                other.succeed("checkpoint 1").refuse("wait 1", Puppet.Reply.FAILED, "does not fit in the pool");
                job.reader(a, 0).expect("read 0 12 65536", 0).expect("read 1 12 65536", 0);
            } finally {
                limitFiles("unlimited");
            }
            eventually().until(() -> job.status().lastDurable().step() == 12);
        }
    }

    private static void limitFiles(String bytes) {
        for (String node : List.of("a", "b")) {
            lab.cluster()
                    .start(
                            "prlimit",
                            Map.of(),
                            "prlimit",
                            "--pid",
                            lab.node(node).process().handle().pid(),
                            "--fsize=" + bytes + ":")
                    .awaitSuccess();
        }
    }

    @Test
    void aJobResumesFromMemoryWhileTheStoreIsAway() throws IOException {
        Path store = lab.cluster().store();
        Path away = store.resolveSibling("away");
        try (TestJob job = lab.job("store-away")) {
            job.saveToEveryTier(
                            job.launch(lab.node("a")).protect("state", 3 * MIB).fresh(), 1)
                    .kill();
            Files.move(store, away);
            try {
                job.launch(lab.node("b")).protect("state", 3 * MIB).resume(1).save(2, COMMITTED);
            } finally {
                Files.move(away, store);
            }
        }
    }

    @Test
    void replicasGoToOtherDomainsAndAReaderOutlivesItsSourceOrIsTold() throws Exception {
        Server a = lab.node("a");
        Server sibling = lab.startNode("c", "--domain", "a");
        Server lost = lab.startNode("d");
        List.of(sibling, lost).forEach(Server::awaitReady);
        try (TestJob wide = lab.job("wide").set("replicas", 3);
                TestJob rebuilt = lab.job("rebuilt");
                TestJob stored = lab.job("stored").set("replicas", 0);
                TestJob only = lab.job("only").set("replicas", 0);
                var _ = only.blockStore()) {
            wide.launch(a).protect("state", MIB).fresh().save(1, DURABLE);
            eventually().until(() -> wide.status().lastDurable().copies() == 3);
            assertThat(Meters.of(lab.cluster(), sibling).sum("belay_pool_used_bytes"))
                    .as("on the node that shares its domain")
                    .isZero();
            rebuilt.saveToEveryTier(rebuilt.launch(lost).protect("state", MIB).fresh(), 1);
            stored.launch(lost).protect("state", 30 * MIB).fresh().save(1, DURABLE);
            only.launch(lost)
                    .protect("state", 30 * MIB)
                    .fresh()
                    .succeed("fill 1")
                    .succeed("checkpoint 1");
            eventually()
                    .until(
                            () -> lab.api().epochs(only.name()),
                            epochs -> epochs.size() == 1 && epochs.getFirst().copies() == 1);
            Ranks lucky = stored.reader(a, 0).expect("peek 0 state 0 1", 0);
            Ranks unlucky = only.reader(a, 0).expect("peek 0 state 0 1", 0);

            lost.process().kill();

            lucky.expect("read 0 1 65536", 0);
            assertThat(unlucky.ask("read 0 1 65536"))
                    .allMatch(reply -> reply.code() < 0 && reply.text().contains("node d"));
            lab.cluster().awaitDown(lost);
            eventually()
                    .until(() -> rebuilt.status().lastDurable().copies() == 2
                            && wide.status().lastDurable().copies() == 2);
        } finally {
            sibling.process().handle().destroy();
            lab.cluster().awaitDown(sibling);
        }
    }
}
