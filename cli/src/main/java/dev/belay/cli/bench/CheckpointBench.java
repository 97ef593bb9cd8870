package dev.belay.cli.bench;

import dev.belay.cli.api.Job;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.LocalFailure;
import dev.belay.cli.local.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Drives the {@code bench-rank} processes. Belay and the floors are timed alike: by the same ranks, all at once, on
 * state that was just rewritten, while the server has nothing else to do; and the slowest rank's time counts.
 */
final class CheckpointBench {
    private static final String JOB = "bench";
    private static final Duration RUN_UP = Duration.ofSeconds(2);
    private static final Duration NOTICE = Duration.ofMillis(20);
    private static final long SAFE_POINTS = 50_000_000;

    private final LocalCluster cluster;
    private final int count;
    private final long size;
    private final Path tmpfs;
    private List<Child> ranks = List.of();
    private long step;

    CheckpointBench(LocalCluster cluster, int count, long size, Path tmpfs) {
        this.cluster = cluster;
        this.count = count;
        this.size = size;
        this.tmpfs = tmpfs;
    }

    CheckpointResults run(int rounds, Duration idle) throws IOException, InterruptedException {
        String tmpfsType = Files.getFileStore(tmpfs).type();
        if (!tmpfsType.equals("tmpfs")) {
            throw new LocalFailure(tmpfs + " is on " + tmpfsType + ". Name a folder on a tmpfs with --tmpfs.");
        }
        System.err.println("Starting a server and " + count + " ranks");
        Server server = cluster.startCoordinator("all");
        launch(server);
        time("restore", 0);
        for (long start = System.nanoTime(); System.nanoTime() - start < RUN_UP.toNanos(); ) {
            time("change", 0);
        }

        var samples = new ArrayList<CheckpointResults.Round>();
        for (int round = 0; round <= rounds; round++) {
            System.err.println("Checkpoint " + (round + 1) + " of " + (rounds + 1));
            samples.add(round());
        }

        System.err.println("Restoring from memory");
        double fromMemory = restore(server, Job.Tiers::memory);
        System.err.println("Watching the idle agent");
        double idleShare = idleShare(server, idle);

        System.err.println("Restoring from the store, through a new server");
        finish();
        server.process().kill();
        double fromStore = restore(cluster.startCoordinator("all"), Job.Tiers::store);
        double safePointNanos = time("safepoints", SAFE_POINTS) * 1e6 / SAFE_POINTS;
        String disk = Files.getFileStore(cluster.directory()).type();
        return new CheckpointResults(
                count, size, disk, samples, fromMemory, fromStore, safePointNanos, 100 * idleShare);
    }

    private CheckpointResults.Round round() {
        step++;
        double blocked = timeOnNewState("checkpoint");
        double durable = slowest();
        return new CheckpointResults.Round(
                blocked, durable, timeOnNewState("memcpy"), timeOnNewState("tmpfs"), timeOnNewState("fsync"));
    }

    /** Times a new launch's restore, which must be right and must all come from the given tier. */
    private double restore(Server server, ToLongFunction<Job.Tiers> tier) {
        finish();
        launch(server);
        time("change", 0);
        double millis = time("restore", 0);
        time("verify", step);
        server.process()
                .awaitThat(
                        "report the job as running",
                        () -> cluster.api().job(JOB).running());
        Job.Restore restore = cluster.api().job(JOB).restore();
        if (restore == null || tier.applyAsLong(restore.bytes()) < count * size) {
            throw new LocalFailure("The restore did not come from the tier that was to be measured: " + restore);
        }
        return millis;
    }

    private static double idleShare(Server server, Duration window) throws InterruptedException {
        ProcessHandle process = server.process().handle();
        // The JIT compiler may still be at work on what came before.
        Thread.sleep(window.dividedBy(4));
        Duration before = process.info().totalCpuDuration().orElseThrow();
        Thread.sleep(window);
        return (double) process.info()
                        .totalCpuDuration()
                        .orElseThrow()
                        .minus(before)
                        .toNanos()
                / window.toNanos();
    }

    private void launch(Server server) {
        Path program = cluster.distribution().program("bench-rank");
        ranks = cluster.launch(JOB, Collections.nCopies(count, server), program, size, tmpfs, cluster.directory());
    }

    private void finish() {
        // A line that is no command ends a rank cleanly.
        ranks.forEach(rank -> rank.tell("end ."));
        ranks.forEach(Child::awaitSuccess);
        ranks = List.of();
    }

    private double timeOnNewState(String operation) {
        time("change", step);
        return time(operation, step);
    }

    private double time(String operation, long number) {
        // On Linux, nanoTime is the monotonic clock that the ranks read.
        long start = System.nanoTime() + NOTICE.toNanos();
        ranks.forEach(rank -> rank.tell(operation + " " + start + " " + number));
        return slowest();
    }

    /** The highest of the ranks' next answers, in milliseconds. */
    private double slowest() {
        return ranks.stream()
                        .mapToLong(rank -> Long.parseLong(rank.awaitLine("= ")))
                        .max()
                        .orElseThrow()
                / 1e6;
    }
}
