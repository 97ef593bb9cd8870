package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Verification.Checked;
import dev.belay.system.lab.Footprint;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Long runs with much dying. {@code -Dbelay.kills}, {@code -Dbelay.epochs} and {@code -Dbelay.seed} set them. */
class EnduranceIT {
    private static final int KILLS = Integer.getInteger("belay.kills", 8);
    private static final int EPOCHS = Integer.getInteger("belay.epochs", 80);
    private static final long SEED = Long.getLong("belay.seed", 1);
    private static final int MIB = 1 << 20;

    private enum Victim {
        RANK,
        AGENT,
        COORDINATOR
    }

    private static final List<Victim> TURNS = List.of(Victim.RANK, Victim.AGENT, Victim.RANK, Victim.COORDINATOR);

    /** What must stay flat. */
    private record Usage(Footprint servers, double poolBytes, long storeBytes, int storeFiles) {}

    private static Lab lab;

    @BeforeAll
    static void start() {
        lab = new Lab("endurance", "--memory", "128MB", "--belay.lease=4s").startNodes("a", "b");
    }

    @AfterAll
    static void stop() {
        lab.close();
    }

    private static Ranks launch(TestJob job, boolean crossed) {
        return job.launch(lab.node(crossed ? "b" : "a"), lab.node(crossed ? "a" : "b"))
                .protect("fixed", 3 * MIB)
                .protect("state", 50_000);
    }

    /** The job checkpoints all the time, so a kill falls in any phase of an epoch, a flush or a collection. */
    @Test
    void noKillLosesACommittedCheckpointOrGivesAWrongByte() throws Exception {
        var random = new SplittableRandom(SEED);
        List<Victim> victims = new ArrayList<>(IntStream.range(0, KILLS)
                .mapToObj(i -> TURNS.get(i % TURNS.size()))
                .toList());
        Collections.shuffle(victims, random);
        try (TestJob job = lab.job("kills").set("keep", 2).set("interval", "10ms")) {
            Ranks ranks = launch(job, false).fresh().succeed("run 0");
            long restored = 0;
            for (int round = 1; round <= KILLS; round++) {
                long committed = awaitCommitted(job, restored, random.nextInt(1, 30));
                Victim victim = victims.get(round - 1);
                kill(victim, ranks, random);
                ranks = launch(job, random.nextBoolean());
                restored = ranks.restore();
                assertThat(restored)
                        .as("the step restored in round %d, after killing %s", round, victim)
                        .isGreaterThanOrEqualTo(committed);
                ranks.verify(restored).succeed("run " + restored);
                System.out.printf(
                        "Round %d: %s killed after step %d was committed; resumed from %d%n",
                        round, victim, committed, restored);
            }
            job.set("interval", "0s").checkpoint(DURABLE);
            assertThat(job.verify()).isNotEmpty().extracting(Checked::verdict).containsOnly("sound");
            eventually()
                    .untilAsserted(() -> assertThat(job.stored("manifests", "")).hasSizeLessThanOrEqualTo(4));
            eventually()
                    .untilAsserted(
                            () -> assertThat(job.stored("packs", ".part")).isEmpty());
            assertThat(Meters.of(lab.cluster(), lab.node("a"), lab.node("b")).sum("belay_tier_damaged_chunks_total"))
                    .isZero();
        }
    }

    @Test
    void heapPoolDescriptorsAndStoreStayFlat() {
        try (TestJob job = lab.job("epochs")) {
            Ranks ranks = launch(job, false).fresh();
            Usage early = null;
            for (int step = 1; step <= EPOCHS; step++) {
                ranks.save(step, step % 10 == 0 ? DURABLE : COMMITTED);
                if (step % 10 == 0) {
                    ranks.succeed("fill " + (step + 1)).get(0).ask("checkpoint " + (step + 1));
                    ranks.get(step / 10 % 2).process().kill();
                    job.awaitState("failed");
                    ranks.kill();
                    ranks = launch(job, false).resume(step);
                }
                early = step == EPOCHS / 40 * 10 ? footprint(job) : early;
            }
            Usage before = early;
            eventually().untilAsserted(() -> {
                Usage late = footprint(job);
                System.out.printf("After %d epochs: %s%nAfter %d: %s%n", EPOCHS / 40 * 10, before, EPOCHS, late);
                late.servers.assertNoMoreThan(before.servers, 3 * MIB);
                assertThat(late.poolBytes).isLessThanOrEqualTo(before.poolBytes + 4 * MIB);
                assertThat(late.storeBytes).isLessThanOrEqualTo(before.storeBytes + MIB);
                assertThat(late.storeFiles).isLessThanOrEqualTo(before.storeFiles + 4);
            });
        }
    }

    private static long awaitCommitted(TestJob job, long after, int steps) {
        return eventually()
                .until(() -> job.status().lastCommitted(), epoch -> epoch != null && epoch.step() >= after + steps)
                .step();
    }

    /** The ranks die too, in the end, since only a restore shows what is left. */
    private static void kill(Victim victim, Ranks ranks, SplittableRandom random) throws Exception {
        boolean ranksAtOnce = random.nextBoolean();
        Runnable ranksFirst = ranksAtOnce ? ranks::kill : () -> {};
        switch (victim) {
            case RANK -> ranks.get(random.nextInt(2)).process().kill();
            case AGENT -> {
                String node = random.nextBoolean() ? "a" : "b";
                lab.node(node).process().kill();
                ranksFirst.run();
                lab.startNodes(node);
            }
            case COORDINATOR -> lab.withoutCoordinator(ranksFirst::run);
        }
        ranks.kill();
    }

    private static Usage footprint(TestJob job) {
        return new Usage(
                Footprint.of(
                        lab.cluster(),
                        lab.coordinator(),
                        lab.node("a").process(),
                        lab.node("b").process()),
                Meters.of(lab.cluster(), lab.node("a"), lab.node("b")).sum("belay_pool_used_bytes"),
                job.storedBytes(),
                job.stored("packs", "").size() + job.stored("manifests", "").size());
    }
}
