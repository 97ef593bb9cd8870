package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Evictions, upgrades and drains under running jobs. */
class MaintenanceIT {
    @AutoClose
    private static final Lab LAB = new Lab("maintenance", "--memory", "256MB").startNodes("a", "b", "c");

    @AutoClose
    private final TestJob job = LAB.job("maintained");

    @Test
    void aRankAsksForACheckpoint() {
        Ranks ranks = job.run(LAB.node("a"), LAB.node("b"));
        assertThat(ranks.get(1).ask("request 0").code()).isZero();
        eventually().until(() -> job.durable().size() == 1);
        ranks.get(0).awaitProgress();
        assertThat(ranks.get(0).ask("request 3").code()).isEqualTo(Puppet.Reply.INVALID);
    }

    @Test
    void sigtermToOneRankSavesAndStopsAll() {
        List<Child> ranks = heat();
        LAB.signal(ranks.get(1), "TERM");
        assertThat(ranks).extracting(Child::awaitExit).containsExactly(75, 75);
        assertThat(job.status().state()).isEqualTo("stopped");
        long step = job.status().lastDurable().step();
        assertThat(heat().getFirst().awaitLine("resumed at step ")).isEqualTo(Long.toString(step));
    }

    @Test
    void agentsAreReplacedOneByOneUnderAJobWithVcs() {
        List<Child> ranks = heat();
        for (String node : List.of("a", "b")) {
            long incarnation = job.status().incarnation();
            LAB.signal(LAB.node(node).process(), "TERM");
            LAB.node(node).process().awaitExit();
            LAB.startNodes(node);
            Job rolledBack = job.awaitIncarnationAfter(incarnation);
            assertThat(LAB.api().epoch(job.name(), rolledBack.resumedFrom()).incarnation())
                    .as("saved as the agent left")
                    .isEqualTo(incarnation);
        }
        job.checkpoint(Level.DURABLE);
        assertThat(ranks).allMatch(Child::alive);
    }

    @Test
    void aDrainStopsTheNodesJobsAndMovesItsReplicas() {
        Ranks ranks = job.run(LAB.node("a"), LAB.node("b"));
        LAB.belay("drain", "b").awaitSuccess();

        assertThat(ranks.all()).extracting(rank -> rank.process().awaitExit()).containsExactly(75, 75);
        assertThat(LAB.api().node("b").jobs()).isEmpty();
        eventually().until(() -> job.status().lastDurable().copies() == 2);
        new Ranks(List.of(job.puppet(LAB.node("b"), 0, 2))).refuse("attach 0", Puppet.Reply.REFUSED, "is drained");
        job.run(LAB.node("a"), LAB.node("c"));
        assertThat(job.restore().bytes().store()).isZero();

        LAB.belay("drain", "c", "--keep-ranks").awaitSuccess();
        assertThat(job.status().running()).isTrue();
        Stream.of("b", "c").forEach(node -> LAB.belay("drain", node, "--undo").awaitSuccess());
        assertThat(LAB.api().nodes()).extracting("state").containsOnly("up");
    }

    @Test
    void aDrainMovesRanksToSparesWhereThereAreSome() {
        List<Child> ranks = heat();
        job.belayRun(
                Path.of("."),
                LAB.node("c"),
                "--spare",
                "--",
                LAB.cluster().distribution().program("heat"),
                64,
                Long.MAX_VALUE,
                "unused");
        eventually().until(() -> job.status().spares() == 1);

        LAB.belay("drain", "b").awaitSuccess();
        LAB.api().undrain("b");

        assertThat(ranks.get(1).awaitExit()).isEqualTo(75);
        assertThat(job.status().seats()).extracting(Job.Seat::node).containsExactly("a", "c");
        assertThat(job.checkpoint(Level.COMMITTED).incarnation()).isOne();
    }

    private List<Child> heat() {
        List<Child> ranks = job.launchProgram(
                List.of(LAB.node("a"), LAB.node("b")),
                LAB.cluster().distribution().program("heat"),
                64,
                Long.MAX_VALUE,
                "unused");
        ranks.getFirst()
                .awaitThat(
                        "take a step",
                        () -> ranks.getFirst().output().contains("\nstep ")
                                || ranks.getFirst().output().startsWith("step "));
        job.awaitState("running");
        return ranks;
    }
}
