package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static dev.belay.system.lab.Puppet.Reply.LOST;
import static dev.belay.system.lab.Puppet.Reply.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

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
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** One node with a small pool, which keeps nothing in memory after its job, so that restores read the store. {@code -Dbelay.large} and {@code -Dbelay.pool} set the bytes of each of two ranks, and of the pool. */
class StoreIT {
    private static final int MIB = 1 << 20;
    private static final long LARGE = Long.getLong("belay.large", 70_000_001);
    private static final long POOL = Long.getLong("belay.pool", 48 * MIB);
    private static final long BYTES = (3 << 20) + 1;

    private static Lab lab;
    private static Server node;

    @BeforeAll
    static void start() {
        lab = new Lab("store", "--memory", "" + POOL, "--belay.linger=0s", "--compression", "zstd").startNodes("a");
        node = lab.node("a");
    }

    @AfterAll
    static void stop() {
        lab.close();
    }

    private static void end(Ranks ranks) {
        ranks.kill();
        eventually().until(() -> Meters.of(lab.cluster(), node).sum("belay_pool_used_bytes") == 0);
    }

    private static List<Path> packs(TestJob job) {
        return job.stored("packs", ".pack");
    }

    private static void flipAByte(Path file) throws IOException {
        Damage.flip(file, Files.size(file) - MIB);
    }

    @Test
    void stateLargerThanThePoolPassesThroughIt() {
        try (TestJob job = lab.job("large")) {
            end(job.launch(node, node)
                    .protect("state", LARGE)
                    .protect("small", 5)
                    .fresh()
                    .save(1, DURABLE)
                    .save(2, DURABLE));

            job.launch(node, node).protect("state", LARGE).protect("small", 5).resume(2);

            assertThat(Meters.of(lab.cluster(), node).sum("belay_pool_high_water_bytes"))
                    .isLessThanOrEqualTo((double) POOL);
        }
    }

    @Test
    void checkpointsBackToBackEndWithTheLastAndAStoreThatHoldsOnlyWhatIsKept() {
        try (TestJob job = lab.job("hurried").set("keep", 1)) {
            Ranks ranks = job.launch(node, node).protect("state", BYTES).fresh();
            for (int step = 1; step <= 40; step++) {
                ranks.succeed("fill " + step).succeed("churn " + step);
            }
            end(ranks.await(DURABLE));

            job.launch(node, node).protect("state", BYTES).resume(40);
            eventually()
                    .untilAsserted(() -> assertThat(job.storeDirectory()
                                    .resolve("manifests")
                                    .toFile()
                                    .list())
                            .hasSize(1));
            eventually().untilAsserted(() -> assertThat(job.storedBytes()).isBetween(2 * BYTES, 2 * BYTES + 20_000));
        }
    }

    @Test
    void aFlippedByteSendsAllRanksToTheOlderEpochAndWithNoneLeftIsAnError() throws IOException {
        try (TestJob job = lab.job("damaged")) {
            Ranks ranks = job.launch(node, node).protect("state", BYTES).fresh().save(1, DURABLE);
            Path older = packs(job).getFirst();
            end(ranks.save(2, DURABLE));
            flipAByte(packs(job).stream()
                    .filter(pack -> !pack.equals(older))
                    .findFirst()
                    .orElseThrow());

            ranks = job.launch(node, node).protect("state", BYTES).resume(1);

            assertThat(job.restore().skipped()).singleElement().asString().contains("epoch 2", "checksum");
            assertThat(ranks.all()).allMatch(rank -> rank.process().output().contains("epoch 2 was passed over"));
            end(ranks);
            flipAByte(older);
            ranks = job.launch(node, node).protect("state", BYTES);
            assertThat(ranks.ask("restore"))
                    .allMatch(reply -> reply.code() == LOST && reply.text().contains("BELAY_FRESH"));
            assertThat(ranks.ask("checkpoint 0")).allMatch(reply -> reply.code() == LOST);
        }
    }

    @Test
    void aStoreThatCannotBeReachedIsAnErrorAndCostsNoEpoch() throws IOException {
        Path store = lab.cluster().store();
        Path away = store.resolveSibling("away");
        try (TestJob saved = lab.job("saved");
                TestJob unknown = lab.job("unknown")) {
            end(saved.launch(node)
                    .protect("state", BYTES)
                    .fresh()
                    .save(1, DURABLE)
                    .save(2, DURABLE));
            Files.move(store, away);
            try {
                Ranks ranks = saved.launch(node).protect("state", BYTES);
                assertThat(List.of(
                                ranks.get(0).ask("restore"),
                                unknown.puppet(node, 0, 1).ask("attach 0")))
                        .allSatisfy(reply -> {
                            assertThat(reply.code()).isEqualTo(UNREACHABLE);
                            assertThat(reply.text()).contains(store.toString());
                        });
                assertThat(Lab.http(node, null, "GET", "/actuator/health", null).statusCode())
                        .isEqualTo(503);
                ranks.kill();
            } finally {
                Files.move(away, store);
            }
            saved.launch(node).protect("state", BYTES).resume(2);
        }
    }

    @Test
    void ranksThatRestoreOfTheirOwnAccordRollBackToWhatTheyJustSaved() {
        try (TestJob job = lab.job("own-accord")) {
            Ranks ranks = job.launch(node, node).protect("state", BYTES).fresh();

            ranks.succeed("fill 5")
                    .succeed("checkpoint 5")
                    .succeed("fill 6")
                    .resume(5)
                    .save(6, DURABLE);

            assertThat(job.status().incarnation()).isEqualTo(2);
        }
    }

    @Test
    void streamsLargerThanThePoolPassThroughItAndAreStoredOnce() {
        try (TestJob job = lab.job("large-streams").set("keep", 1)) {
            Ranks ranks = job.launch(node, node).protect("fixed", 5).fresh().succeed("fill 0");
            for (int step = 1; step <= 3; step++) {
                ranks.succeed("streams 3 1 " + LARGE / 3 + " 0").succeed("checkpoint " + step);
            }
            end(ranks.await(DURABLE));
            eventually().untilAsserted(() -> assertThat(job.durable()).hasSize(1));
            ranks = job.launch(node, node).protect("fixed", 5).resume(3).expect("read 1 0 65536", 0);

            Meters before = Meters.of(lab.cluster(), node);
            ranks.succeed("streams 3 1 " + LARGE / 3 + " 0")
                    .succeed("checkpoint 4")
                    .await(DURABLE);
            assertThat(Meters.of(lab.cluster(), node)
                            .since(before)
                            .sum("belay_tier_bytes_total", "tier=store", "direction=saved"))
                    .isLessThan(8.0 * MIB);
            eventually()
                    .untilAsserted(
                            () -> assertThat(job.storedBytes()).isBetween(2 * LARGE - 10, 2 * LARGE + 10L * MIB));
        }
    }

    @Test
    void whatCompressesIsStoredSmaller() {
        try (TestJob job = lab.job("compressed")) {
            end(job.launch(node)
                    .protect("zeros", 9 * MIB)
                    .fresh()
                    .succeed("invert zeros 5 " + 8 * MIB)
                    .succeed("checkpoint 1")
                    .await(DURABLE));
            assertThat(job.storedBytes()).isLessThan(10_000);

            Ranks ranks = job.launch(node).protect("zeros", 9 * MIB);
            assertThat(ranks.restore()).isOne();
            ranks.succeed("invert zeros 5 " + 8 * MIB).verify(1);
        }
    }

    @Test
    void streamsThatNeitherPoolNorStoreTakesFailTheirCheckpointAndNotTheRank() throws Exception {
        try (TestJob job = lab.job("nowhere")) {
            Ranks ranks = job.launch(node).fresh();
            try (var _ = job.blockStore()) {
                ranks.succeed("stream big " + (POOL + MIB) + " 1 65536")
                        .succeed("checkpoint 1")
                        .refuse("wait 2", Puppet.Reply.FAILED, "does not fit in the pool");
            }
            ranks.succeed("stream big 100 2 8").save(2, DURABLE).expect("read 0 2 8", 0);
        }
    }

    @Test
    void anAgentKilledInMidFlushLeavesTheEarlierCheckpointAndNothingElse() {
        try (TestJob job = lab.job("mid-flush").set("keep", 1)) {
            Ranks ranks = job.launch(node).protect("state", 16 * MIB).fresh().save(1, DURABLE);
            int step = 1;
            // The agent is stopped to be looked at, so that what is seen is how it dies.
            for (boolean caught = false; !caught; ) {
                assertThat(step).as("flushes that ended unseen").isLessThan(50);
                ranks.succeed("fill " + ++step).succeed("checkpoint " + step);
                long awaited = step;
                eventually()
                        .pollInterval(Duration.ofMillis(1))
                        .until(() -> !job.stored("packs", ".part").isEmpty()
                                || job.status().lastDurable().step() == awaited);
                lab.signal(node.process(), "STOP");
                caught = !job.stored("packs", ".part").isEmpty();
                lab.signal(node.process(), caught ? "KILL" : "CONT");
                if (!caught) {
                    ranks.await(DURABLE);
                }
            }
            node.process().awaitExit();
            node = lab.startNodes("a").node("a");
            eventually().until(() -> job.status().attached() == 1);
            ranks.kill();

            job.launch(node).protect("state", 16 * MIB).resume(step - 1);
            eventually().untilAsserted(() -> assertThat(job.stored("packs", "")).hasSize(2));
        }
    }
}
