package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Tier;
import dev.belay.service.config.Durations;
import dev.belay.service.coordinator.jobs.Copies.Assignment;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rule that takes checkpoints to a partner and to the store. Each of the two works on one checkpoint at a time, and
 * then on the newest, so a slow tier is never queued for.
 */
record Protecting(Nodes nodes, Lifecycle lifecycle, Shelves shelves, Retaining retaining) {
    private static final int DOMAINS_TO_COMMIT = 2;
    private static final Duration PARTNER_RETRY = Duration.ofSeconds(5);
    private static final Logger LOG = LoggerFactory.getLogger(Protecting.class);

    void apply(Turn turn) {
        Job job = turn.job;
        for (Epoch epoch : job.epochs(Epoch::isCheckpoint)) {
            epoch.copies.assignments.removeIf(assignment -> hasEnded(turn, epoch, assignment));
            epoch.copies.domains = IntStream.range(0, epoch.identity.ranks())
                    .map(rank -> nodes.domains(turn.holders(epoch, rank)).size())
                    .min()
                    .orElseThrow();
            if (epoch.state == EpochState.REPLICATING) {
                judge(turn, epoch);
            }
        }
        List<Epoch> preferred = retaining.byPreference(job);
        underWay(preferred, Tier.PARTNER)
                .or(() -> preferred.stream().findFirst().filter(newest -> retaining.staysInMemory(turn, newest)))
                .ifPresent(epoch -> replicate(turn, epoch));
        underWay(preferred, Tier.STORE)
                .or(() -> preferred.stream()
                        .filter(epoch -> epoch.state != EpochState.DURABLE && isWhollyStored(epoch))
                        .findFirst())
                .or(() -> preferred.stream()
                        .filter(epoch -> epoch.state != EpochState.DURABLE
                                && retaining.successor(job, epoch).isEmpty()
                                && turn.gap(epoch).isEmpty())
                        .findFirst())
                .ifPresent(epoch -> flush(turn, epoch));
    }

    private static Optional<Epoch> underWay(List<Epoch> epochs, Tier to) {
        return epochs.stream().filter(epoch -> epoch.copies.has(to)).findFirst();
    }

    private static boolean isWhollyStored(Epoch epoch) {
        return epoch.copies.stored.size() == epoch.identity.ranks();
    }

    private boolean hasEnded(Turn turn, Epoch epoch, Assignment assignment) {
        JobReport report = turn.job.reports.get(assignment.node());
        Optional<JobReport.Done> done = Optional.ofNullable(report).stream()
                .flatMap(its -> its.done().stream())
                .filter(task -> task.task() == assignment.id())
                .findFirst();
        Duration timeout = turn.job.settings.timeout();
        if (done.isEmpty() && !turn.hasPassed(assignment.since(), timeout)) {
            return !nodes.isUp(assignment.node());
        }
        String failure =
                done.isPresent() ? done.get().failure() : "it did not finish within " + Durations.format(timeout);
        if (failure == null) {
            done.map(JobReport.Done::stored)
                    .ifPresent(stored -> assignment.ranks().forEach(rank -> epoch.copies.stored.put(rank, stored)));
        } else if (assignment.to() == Tier.STORE) {
            shelves.flushFailed(turn.job, epoch, "node " + assignment.node() + " could not flush: " + failure);
        } else if (epoch.copies.partnerRetryAt.put(assignment.node(), turn.now + PARTNER_RETRY.toNanos()) == null) {
            LOG.warn(
                    "Job {}: node {} could not take a replica of epoch {}: {}",
                    turn.job.name,
                    assignment.node(),
                    epoch.number,
                    failure);
        }
        return true;
    }

    private void judge(Turn turn, Epoch epoch) {
        Duration timeout = turn.job.settings.timeout();
        Optional<String> gap = turn.gap(epoch);
        if (epoch.copies.domains >= DOMAINS_TO_COMMIT) {
            lifecycle.advance(turn.job, epoch, EpochState.COMMITTED);
        } else if (gap.isPresent()) {
            lifecycle.fail(turn.job, epoch, gap.get());
        } else if (!turn.job.isPinned(epoch) && turn.hasPassed(epoch.phaseSince, timeout)) {
            String cause = Objects.requireNonNullElse(epoch.cause, "neither a partner nor the store took it");
            lifecycle.fail(turn.job, epoch, "it was not safe within " + Durations.format(timeout) + ": " + cause);
        }
    }

    private boolean isSpread(List<String> holders) {
        return nodes.domains(holders).size() >= DOMAINS_TO_COMMIT;
    }

    /** Also rebuilds the replicas that went with a node. */
    private void replicate(Turn turn, Epoch epoch) {
        Set<Integer> underWay = epoch.copies.ranksUnderWay(Tier.PARTNER);
        Map<List<String>, Optional<String>> partners = new HashMap<>();
        assign(turn, epoch, Tier.PARTNER, rank -> {
            List<String> holders = turn.holders(epoch, rank);
            if (holders.isEmpty() || underWay.contains(rank) || isSpread(holders)) {
                return Optional.empty();
            }
            return partners.computeIfAbsent(
                    holders,
                    _ -> nodes.partners(holders)
                            .filter(node -> turn.isDue(epoch.copies.partnerRetryAt.getOrDefault(node, turn.now)))
                            .findFirst());
        });
    }

    private void flush(Turn turn, Epoch epoch) {
        Copies copies = epoch.copies;
        if (copies.publishing || !turn.isDue(copies.storeRetryAt)) {
            return;
        }
        if (isWhollyStored(epoch)) {
            shelves.publish(turn.job, epoch);
            return;
        }
        Set<Integer> underWay = copies.ranksUnderWay(Tier.STORE);
        assign(turn, epoch, Tier.STORE, rank -> {
            List<String> holders = turn.holders(epoch, rank);
            // After a failure another holder tries: the fault may be one node's mount.
            return holders.isEmpty() || underWay.contains(rank) || copies.stored.containsKey(rank)
                    ? Optional.empty()
                    : Optional.of(holders.get(copies.storeFailures % holders.size()));
        });
    }

    private static void assign(Turn turn, Epoch epoch, Tier to, IntFunction<Optional<String>> nodeFor) {
        Map<String, List<Integer>> ranksByNode = new TreeMap<>();
        for (int rank = 0; rank < epoch.identity.ranks(); rank++) {
            Optional<String> node = nodeFor.apply(rank);
            if (node.isPresent()) {
                ranksByNode.computeIfAbsent(node.get(), _ -> new ArrayList<>()).add(rank);
            }
        }
        ranksByNode.forEach((node, ranks) -> {
            epoch.copies.assignments.add(
                    new Assignment(ThreadLocalRandom.current().nextLong(), node, to, ranks, turn.now));
            turn.hasPassed(turn.now, turn.job.settings.timeout());
        });
    }
}
