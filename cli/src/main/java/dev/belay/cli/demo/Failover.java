package dev.belay.cli.demo;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.LocalFailure;
import dev.belay.cli.local.Server;
import dev.belay.cli.text.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The demo's story, which the system tests also run: checkpoint the heat solver in mid-run, kill a node, resume on a
 * spare, and compare the result with an undisturbed run's.
 */
public final class Failover {
    private static final String JOB = "heat";

    /** The first launch is given no end, so that on no machine can it finish before it is killed. */
    private static final long ENDLESS = Long.MAX_VALUE;

    private final LocalCluster cluster;
    private final int size;
    private final Function<String, List<String>> agentOptions;
    private final Consumer<String> narrator;

    /** What happened. {@code nodes} are the agents that are alive at the end. */
    public record Outcome(Epoch epoch, long resumedStep, Job.Restore restore, boolean identical, List<Server> nodes) {}

    /**
     * Takes a cluster in which nothing has been started.
     *
     * @param size the side of the plate
     * @param agentOptions the options of each of node-a to node-d
     */
    public Failover(
            LocalCluster cluster, int size, Function<String, List<String>> agentOptions, Consumer<String> narrator) {
        this.cluster = cluster;
        this.size = size;
        this.agentOptions = agentOptions;
        this.narrator = narrator;
    }

    public Outcome run() throws IOException {
        List<Server> nodes = startCluster();
        Path resumedGrid = cluster.directory().resolve("resumed.grid");
        List<Child> ranks = solve(JOB, nodes, ENDLESS, resumedGrid);
        awaitStepPast(ranks, awaitStepPast(ranks, 0));
        narrator.accept("The heat solver is running: a %d x %d plate, 6 ranks, halos over VCs.".formatted(size, size));

        Epoch epoch = checkpoint();
        long lastStep = awaitStepPast(ranks, epoch.step() == null ? 0 : epoch.step());
        kill(nodes.get(1), ranks, lastStep);

        long killedAt = System.nanoTime();
        cluster.awaitDown(nodes.get(1));
        narrator.accept("node-b's lease has lapsed after %s.".formatted(Units.since(killedAt)));

        long spareAt = System.nanoTime();
        List<Server> survivors = List.of(nodes.get(0), startAgent("node-d").awaitReady(), nodes.get(2));
        long steps = lastStep + lastStep / 2;
        narrator.accept("Started node-d, an empty spare, in %s. Relaunching the job, to end at step %d."
                .formatted(Units.since(spareAt), steps));
        ranks = solve(JOB, survivors, steps, resumedGrid);
        long resumedStep = Long.parseLong(ranks.getFirst().awaitLine("resumed at step "));
        narrator.accept("Resumed at step %d, %s after the kill.".formatted(resumedStep, Units.since(killedAt)));
        ranks.forEach(Child::awaitSuccess);
        Job.Restore restore = restore();

        long start = System.nanoTime();
        Path undisturbedGrid = cluster.directory().resolve("undisturbed.grid");
        solve("undisturbed", survivors, steps, undisturbedGrid).forEach(Child::awaitSuccess);
        narrator.accept("Ran the same %d steps undisturbed, in %s.".formatted(steps, Units.since(start)));
        return new Outcome(epoch, resumedStep, restore, Files.mismatch(resumedGrid, undisturbedGrid) < 0, survivors);
    }

    private List<Server> startCluster() {
        long start = System.nanoTime();
        narrator.accept("Starting a coordinator and three agents, each a process of its own.");
        cluster.startCoordinator("coordinator");
        List<Server> nodes =
                Stream.of("node-a", "node-b", "node-c").map(this::startAgent).toList();
        nodes.forEach(Server::awaitReady);
        narrator.accept("node-a, node-b and node-c are up after %s; their fabric is %s."
                .formatted(Units.since(start), cluster.api().nodes().getFirst().fabric()));
        return nodes;
    }

    private Server startAgent(String node) {
        return cluster.startAgent(node, agentOptions.apply(node));
    }

    private List<Child> solve(String job, List<Server> nodes, long steps, Path grid) {
        List<Server> twoEach =
                nodes.stream().flatMap(node -> Stream.of(node, node)).toList();
        return cluster.launch(job, twoEach, cluster.distribution().program("heat"), size, steps, grid);
    }

    private static long awaitStepPast(List<Child> ranks, long past) {
        long step;
        do {
            step = Long.parseLong(ranks.getFirst().awaitLine("step "));
        } while (step <= past);
        return step;
    }

    private Epoch checkpoint() {
        Api api = cluster.api();
        long start = System.nanoTime();
        Epoch epoch = api.await(api.checkpoint(JOB), Level.COMMITTED, cluster.patience());
        if (!epoch.reached(Level.COMMITTED)) {
            throw new LocalFailure("The checkpoint did not commit: " + epoch);
        }
        // On one machine the store may be quicker than the partners, and the story is about them.
        cluster.coordinator()
                .process()
                .awaitThat(
                        "have partners copy it",
                        () -> api.epoch(JOB, epoch.epoch()).copies() > 1);
        narrator.accept("POST /api/v1/jobs/%s/checkpoints: epoch %d holds step %d, %s, in partners' memory after %s."
                .formatted(JOB, epoch.epoch(), epoch.step(), Units.size(epoch.bytes()), Units.since(start)));
        return epoch;
    }

    private void kill(Server victim, List<Child> ranks, long step) {
        List<Child> doomed = List.of(victim.process(), ranks.get(2), ranks.get(3));
        doomed.forEach(Child::kill);
        narrator.accept("kill -9 of %s's agent and its ranks 2 and 3, after step %d. Their memory is gone."
                .formatted(victim.name(), step));
        // As mpirun or Slurm would, once one rank is dead.
        ranks.forEach(Child::kill);
    }

    private Job.Restore restore() {
        Job.Restore restore = cluster.api().job(JOB).restore();
        if (restore == null) {
            throw new LocalFailure("The job resumed, but the coordinator knows of no restore.");
        }
        narrator.accept(
                "Finished. The restore took %s: %s from the nodes' own memory, %s from a partner's, %s from the store."
                        .formatted(
                                Units.millis(restore.millis()),
                                Units.size(restore.bytes().memory()),
                                Units.size(restore.bytes().partner()),
                                Units.size(restore.bytes().store())));
        return restore;
    }
}
