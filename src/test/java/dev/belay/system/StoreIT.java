package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static dev.belay.system.lab.Puppet.Reply.LOST;
import static dev.belay.system.lab.Puppet.Reply.UNREACHABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** One node with a small pool, which keeps nothing in memory after its job, so that restores read the store. */
class StoreIT {
    private static final long BYTES = (3 << 20) + 1;

    private static Lab lab;
    private static Server node;

    @BeforeAll
    static void start() {
        lab = new Lab("store", "--memory", "48MB", "--belay.linger=0s").startNodes("a");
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

    private static List<Path> packs(TestJob job) throws IOException {
        try (Stream<Path> files = Files.list(job.storeDirectory().resolve("packs"))) {
            return files.filter(file -> file.toString().endsWith(".pack")).toList();
        }
    }

    private static void flipAByte(Path file) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        bytes[bytes.length - (1 << 20)] ^= 1;
        Files.write(file, bytes);
    }

    @Test
    void stateLargerThanThePoolPassesThroughIt() {
        try (TestJob job = lab.job("large")) {
            end(job.launch(node, node)
                    .protect("state", 70_000_001)
                    .protect("small", 5)
                    .fresh()
                    .save(1, DURABLE)
                    .save(2, DURABLE));

            job.launch(node, node)
                    .protect("state", 70_000_001)
                    .protect("small", 5)
                    .resume(2);

            assertThat(Meters.of(lab.cluster(), node).sum("belay_pool_high_water_bytes"))
                    .isLessThanOrEqualTo(48 << 20);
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
            eventually().untilAsserted(() -> assertThat(job.storedBytes()).isBetween(2 * BYTES, 2 * BYTES + 10_000));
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
}
