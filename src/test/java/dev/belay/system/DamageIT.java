package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static dev.belay.system.lab.Puppet.Reply.LOST;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Job;
import dev.belay.cli.api.Verification.Checked;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Damage;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Bytes go bad in each tier. One rank runs on node a, whose partner is b. */
class DamageIT extends SystemTest {
    private static final int BYTES = 4 * MIB + 1;

    private Ranks launch(Server node) {
        return job.launch(node).protect("state", BYTES);
    }

    private Path newestPack() {
        return job.stored("packs", ".pack").getLast();
    }

    private double damagedSince(Meters before, String tier) {
        return Meters.of(lab.cluster(), a, b).since(before).sum("belay_tier_damaged_chunks_total", "tier=" + tier);
    }

    private void assertVerdicts(String... verdicts) {
        assertThat(job.verify()).extracting(Checked::verdict).containsExactly(verdicts);
    }

    @Test
    void aByteInTheNodesOwnMemory() throws IOException {
        job.saveToEveryTier(launch(a).fresh(), 1).kill();
        Meters before = Meters.of(lab.cluster(), a, b);
        Damage.flipInMemory(a, job, newestPack());

        Ranks ranks = launch(a).resume(1);
        assertThat(job.restore().bytes().partner()).isEqualTo(MIB);
        assertThat(damagedSince(before, "memory")).isOne();
        ranks.kill();

        assertVerdicts("sound");
        launch(a).resume(1);
        assertThat(job.restore().bytes()).isEqualTo(new Job.Tiers(BYTES, 0, 0));
    }

    @Test
    void aByteInThePartnersMemoryThatOnlyAPullComesUpon() throws IOException {
        job.saveToEveryTier(launch(a).fresh(), 1).kill();
        Meters before = Meters.of(lab.cluster(), a, b);
        Damage.flipInMemory(a, job, newestPack());
        Damage.flipInMemory(b, job, newestPack());

        launch(a).resume(1);
        assertThat(job.restore().bytes().store()).isEqualTo(MIB);
        assertThat(damagedSince(before, "partner")).isOne();

        // Nobody asks for this verification.
        assertThat(job.awaitVerification())
                .singleElement()
                .matches(epoch ->
                        epoch.verdict().equals("repaired") && epoch.damaged().memory() == 1);
        assertVerdicts("sound");
    }

    @Test
    void aByteInAPackThatTwoEpochsShare() throws IOException {
        Ranks ranks = job.saveToEveryTier(launch(a).fresh(), 1);
        Path pack = newestPack();
        ranks.succeed("invert state " + 3 * MIB + " 1").succeed("checkpoint 2").await(DURABLE);
        Meters before = Meters.of(lab.cluster(), a, b);
        Damage.flip(pack, 1000);

        assertVerdicts("repaired", "repaired");
        assertThat(damagedSince(before, "store")).isPositive();
        eventually()
                .until(() -> !Files.exists(pack) && job.stored("manifests", "").size() == 2);
        assertVerdicts("sound", "sound");
        job.reader(b, 1).expect("read 0 1 4096", 0);
    }

    @ParameterizedTest
    @CsvSource({"packs, .pack", "packs, .map", "manifests, .manifest"})
    void aFileThatIsGoneOrDamagedIsWrittenAgainFromMemory(String folder, String suffix) throws IOException {
        job.saveToEveryTier(launch(a).fresh(), 1);

        Files.delete(job.stored(folder, suffix).getFirst());
        assertVerdicts("repaired");
        eventually()
                .until(() -> job.stored("packs", "").size() <= 2
                        && job.stored("manifests", "").size() == 1);
        Damage.flip(job.stored(folder, suffix).getFirst(), 40);
        assertVerdicts("repaired");
        assertVerdicts("sound");
    }

    @Test
    void aNewCheckpointDoesNotRestOnAPackThatWasDamaged() throws IOException {
        Ranks ranks =
                job.set("replicas", 0).launch(a).protect("state", BYTES).fresh().save(1, DURABLE);
        Path pack = newestPack();
        Damage.flip(pack, 2 * MIB);

        ranks.succeed("checkpoint 1").await(DURABLE);

        assertThat(job.awaitVerification()).extracting(Checked::verdict).containsExactly("sound", "repaired");
        eventually().until(() -> !Files.exists(pack));
        job.reader(b, 2).expect("read 0 1 4096", 0);
    }

    @Test
    void whatIsDamagedInEveryTierSendsAllRanksToTheOlderEpochAndPushesNoneOut() throws IOException {
        Ranks ranks = job.set("keep", 2).launch(a, a).protect("state", 100).fresh();
        job.saveToEveryTier(ranks.succeed("stream big " + BYTES + " 1 4096"), 1);
        job.saveToEveryTier(ranks.succeed("stream big " + BYTES + " 2 4096"), 2).kill();
        Damage.flipInMemory(a, job, newestPack());
        Damage.flipInMemory(b, job, newestPack());
        Damage.flip(newestPack(), 1000);

        ranks = job.launch(a, a).protect("state", 100).resume(1).expect("read 0 1 4096", 0);
        assertThat(ranks.all()).allMatch(rank -> rank.process().output().contains("epoch 2 was passed over"));
        assertVerdicts("damaged", "sound");
        assertThat(api.epoch(job.name(), 2).damaged()).isTrue();
        job.reader(b, 2)
                .refuse("read 0 2 4096", LOST, "epoch 2", "checksum")
                .expect("read 1 2 4096", 0)
                .kill();

        ranks.succeed("stream big 9 3 8").save(3, DURABLE);
        assertThat(job.durable()).contains(3L, 1L);
    }
}
