package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A checkpoint costs what has changed, and the store holds what is kept. */
class IncrementalIT extends SystemTest {
    private static final int SLACK = 20_000;

    /** What one checkpoint has sent to the partner, and what it has added to the store. */
    private List<Long> cost(Ranks ranks, long step) {
        Meters before = Meters.of(lab.cluster(), a, b);
        Set<Path> known = Set.copyOf(job.stored("packs", ""));
        ranks.succeed("checkpoint " + step).await(DURABLE);
        eventually().until(() -> job.status().lastDurable().copies() > 1);
        double sent = Meters.of(lab.cluster(), a, b)
                .since(before)
                .sum("belay_tier_bytes_total", "tier=partner", "direction=saved");
        long stored = job.stored("packs", "").stream()
                .filter(file -> !known.contains(file))
                .mapToLong(file -> file.toFile().length())
                .sum();
        return List.of((long) sent, stored);
    }

    @Test
    void onlyTheChunksThatHaveChangedAreSentAndStored() {
        Ranks ranks =
                job.set("keep", 1).launch(a).protect("state", 40 * MIB).fresh().succeed("fill 1");
        assertThat(cost(ranks, 1)).allMatch(bytes -> bytes >= 40 * MIB);

        ranks.succeed("invert state " + (7 * MIB + 100) + " " + 4 * MIB);
        assertThat(cost(ranks, 2)).allMatch(bytes -> bytes >= 5 * MIB && bytes < 5 * MIB + SLACK);
        assertThat(cost(ranks, 3)).allMatch(bytes -> bytes < SLACK);

        ranks.succeed("invert state " + (7 * MIB + 100) + " " + 4 * MIB)
                .succeed("checkpoint 1")
                .await(DURABLE)
                .kill();
        eventually().until(() -> job.durable().size() == 1);
        assertThat(job.verify())
                .singleElement()
                .matches(epoch -> epoch.verdict().equals("sound"));
        job.launch(b).protect("state", 40 * MIB).resume(1);
    }

    @Test
    void whatFollowsAnObjectThatHasGrownIsNotStoredAgain() {
        Ranks ranks = job.launch(a)
                .protect("first", 2 * MIB + 100)
                .protect("second", 20 * MIB + 5)
                .fresh()
                .succeed("fill 1");
        ranks.succeed("stream head 100 1 8").succeed("streams 1 400 100000 1");
        cost(ranks, 1);

        ranks.protect("first", 2 * MIB + 999).succeed("fill 1");
        ranks.succeed("stream head 777 1 8").succeed("streams 1 400 100000 1");
        assertThat(cost(ranks, 2)).as("of 60 MiB").allMatch(bytes -> bytes < 10 * MIB);
        ranks.expect("read 0 1 65536", 0);
    }

    @Test
    void zerosCostNothingAndComeBackAsZeros() {
        Ranks ranks = job.launch(a).protect("zeros", 30 * MIB + 9).fresh();
        assertThat(cost(ranks, 1)).allMatch(bytes -> bytes < SLACK);

        ranks.succeed("invert zeros 0 " + (30 * MIB + 9)).resume(1);
    }

    @Test
    void aPackThatIsMostlyDeadIsRewrittenAndGoes() {
        Ranks ranks = job.set("keep", 1)
                .launch(a)
                .protect("fixed", 2 * MIB)
                .protect("state", 8 * MIB)
                .fresh();
        ranks.save(1, DURABLE).save(2, DURABLE);

        eventually().untilAsserted(() -> assertThat(job.storedBytes()).isBetween(10L * MIB, 10L * MIB + SLACK));
    }

    @Test
    void pinnedEpochsStayBesideTheNewestAndDeletedOnesTakeNoSharedChunkAlong() {
        Ranks ranks = job.set("keep", 2)
                .launch(a)
                .protect("fixed", 6 * MIB)
                .protect("state", MIB)
                .fresh()
                .save(1, DURABLE);
        assertThat(api.pin(job.name(), 1, true).pinned()).isTrue();
        IntStream.rangeClosed(2, 5).forEach(step -> ranks.save(step, DURABLE));
        eventually().untilAsserted(() -> assertThat(job.durable()).containsExactly(5L, 4L, 1L));
        assertThatThrownBy(() -> api.deleteEpoch(job.name(), 1)).hasMessageContaining("pinned");
        assertThatThrownBy(() -> api.pin(job.name(), 2, true)).hasMessageContaining("gone");

        api.pin(job.name(), 1, false);
        api.deleteEpoch(job.name(), 5);
        eventually().untilAsserted(() -> assertThat(job.durable()).containsExactly(4L));
        eventually().until(() -> job.stored("manifests", "").size() == 1 && job.storedBytes() < 9 * MIB);
        ranks.kill();
        job.launch(b).protect("fixed", 6 * MIB).protect("state", MIB).resume(4);
    }
}
