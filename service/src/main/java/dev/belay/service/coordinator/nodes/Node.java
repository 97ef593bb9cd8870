package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.PlaneReport;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One agent, as of its last report. */
final class Node {
    private static final Duration INSPECTION_PATIENCE = Duration.ofSeconds(5);

    final String name;
    final Mailbox mailbox = new Mailbox();
    final Map<String, JobOrders> orders = new TreeMap<>();

    volatile NodeReport report;
    long seenAt;
    volatile boolean up;

    /** Counts the agent's reports, so that one which it gave up on cannot overtake a later one. */
    long serial;

    @Nullable
    Drain drain;

    /** Begins at random, so that an answer to an earlier coordinator is no answer to this one. */
    private final long firstProbe = ThreadLocalRandom.current().nextLong(1L << 62);

    private long probe = firstProbe;
    private long inspection;
    private CompletableFuture<Optional<PlaneReport>> plane = CompletableFuture.completedFuture(Optional.empty());

    Node(String name, NodeReport report) {
        this.name = name;
        this.report = report;
    }

    String domain() {
        return report.identity().domain();
    }

    /** Whether its copies count, and it may be given more. */
    boolean isStaying() {
        return up && !report.leaving() && drain == null;
    }

    /** Whether an agent that is up has nothing that a drain would have to wait for. */
    private boolean isEmpty(Drain asked) {
        return report.jobs().stream()
                .allMatch(job -> job.held().isEmpty()
                        && job.captures().isEmpty()
                        && (!asked.stopRanks()
                                || job.ranks().stream()
                                        .allMatch(rank -> rank.phase().isOver())));
    }

    long newProbe() {
        return ++probe;
    }

    boolean hasAnswered(long asked) {
        return report.probe() >= asked && report.probe() <= probe;
    }

    /** Callers that come while the agent is being asked share its answer, which is empty if it takes too long. */
    CompletableFuture<Optional<PlaneReport>> inspect() {
        if (plane.isDone()) {
            inspection = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
            plane = new CompletableFuture<Optional<PlaneReport>>()
                    .completeOnTimeout(Optional.empty(), INSPECTION_PATIENCE.toMillis(), TimeUnit.MILLISECONDS);
        }
        return plane;
    }

    void inspected(PlaneReport answer) {
        plane.complete(Optional.of(answer));
    }

    void post(long term, Duration lease, Rosters rosters) {
        Orders last = mailbox.current();
        Orders.Roster unseen = rosters.since(report.roster());
        List<JobOrders> jobs = List.copyOf(orders.values());
        if (last == null
                || last.probe() != probe
                || last.inspection() != inspection
                || !last.jobs().equals(jobs)
                || (unseen != null && (last.roster() == null || last.roster().version() != unseen.version()))) {
            mailbox.post(new Orders(
                    last == null ? firstProbe : last.version() + 1, term, probe, inspection, lease, unseen, jobs));
        }
    }

    NodeView view(@Nullable PlaneReport dataPlane) {
        NodeReport.Identity identity = report.identity();
        long ranks = report.jobs().stream()
                .flatMap(job -> job.ranks().stream())
                .filter(rank -> up && !rank.phase().isOver())
                .count();
        Instant lastSeen = Instant.now().minusNanos(System.nanoTime() - seenAt).truncatedTo(ChronoUnit.MILLIS);
        return new NodeView(
                name,
                domain(),
                !up ? "down" : drain == null ? "up" : isEmpty(drain) ? "drained" : "draining",
                identity.fabric(),
                identity.url(),
                report.pool(),
                (int) ranks,
                up ? report.jobs().stream().map(JobReport::job).toList() : List.of(),
                lastSeen,
                dataPlane);
    }
}
