package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Task.Kind;
import dev.belay.service.config.Durations;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The rule that takes checkpoints to partners and to the store. Each of the two works on one checkpoint at a time, and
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
            epoch.copies.domains = !turn.isHeld(epoch)
                    ? 0
                    : IntStream.range(0, epoch.identity.ranks())
                            .mapToObj(rank -> turn.holders(epoch, rank))
                            .distinct()
                            .mapToInt(holders -> nodes.domains(holders).size())
                            .min()
                            .orElseThrow();
            if (epoch.state == EpochState.REPLICATING) {
                judge(turn, epoch);
            }
        }
        // Ranks that move are waiting, so their spares have the node and the network to themselves.
        Migration moving = job.moving();
        List<Epoch> preferred = job.byPreference().stream()
                .filter(epoch -> epoch.isUsable() && (moving == null || epoch != moving.epoch))
                .toList();
        underWay(preferred, Kind.REPLICATE)
                .or(() -> preferred.stream().findFirst().filter(newest -> retaining.staysInMemory(turn, newest)))
                .ifPresent(epoch -> replicate(turn, epoch));
        List<Epoch> unflushed = preferred.stream()
                .filter(epoch -> epoch.state != EpochState.DURABLE)
                .toList();
        underWay(unflushed, Kind.FLUSH)
                .or(() -> unflushed.stream().filter(Protecting::isWhollyStored).findFirst())
                .or(() -> Stream.concat(
                                unflushed.stream().filter(epoch -> epoch.has(Epoch.Mark.PINNED)),
                                unflushed.stream()
                                        .filter(epoch ->
                                                retaining.successor(job, epoch).isEmpty()))
                        .filter(epoch -> turn.gap(epoch).isEmpty())
                        .findFirst())
                .ifPresent(epoch -> flush(turn, epoch));
    }

    private static Optional<Epoch> underWay(List<Epoch> epochs, Kind kind) {
        return epochs.stream().filter(epoch -> epoch.copies.has(kind)).findFirst();
    }

    private static boolean isWhollyStored(Epoch epoch) {
        return epoch.copies.stored.size() == epoch.identity.ranks();
    }

    private boolean hasEnded(Turn turn, Epoch epoch, Assignment assignment) {
        Optional<JobReport.Done> done = assignment.end(turn, nodes);
        if (done.isEmpty() || !nodes.isUp(assignment.node())) {
            return done.isPresent();
        }
        String failure = done.get().failure();
        if (failure == null) {
            done.map(JobReport.Done::stored)
                    .ifPresent(stored -> assignment.ranks().forEach(rank -> epoch.copies.stored.put(rank, stored)));
        } else if (assignment.kind() == Kind.FLUSH) {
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
        } else if (!turn.job.isRead(epoch) && turn.hasPassed(epoch.phaseSince, timeout)) {
            String cause = Objects.requireNonNullElse(epoch.cause, "neither a partner nor the store took it");
            lifecycle.fail(turn.job, epoch, "it was not safe within " + Durations.format(timeout) + ": " + cause);
        }
    }

    /** Adds one replica at a time, so the first comes soonest. Also rebuilds those that went with a node. */
    private void replicate(Turn turn, Epoch epoch) {
        Set<Integer> underWay = epoch.copies.ranksUnderWay(Kind.REPLICATE);
        Map<List<String>, Optional<String>> partners = new HashMap<>();
        epoch.copies.assignments.addAll(Assignment.spread(turn, epoch, Kind.REPLICATE, null, rank -> {
            List<String> holders = turn.holders(epoch, rank);
            if (holders.isEmpty() || underWay.contains(rank)) {
                return Optional.empty();
            }
            return partners.computeIfAbsent(
                    holders,
                    _ -> nodes.domains(holders).size() > turn.job.settings.replicas()
                            ? Optional.empty()
                            : nodes.partners(holders)
                                    .filter(node ->
                                            turn.isDue(epoch.copies.partnerRetryAt.getOrDefault(node, turn.now)))
                                    .findFirst());
        }));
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
        Set<Integer> underWay = copies.ranksUnderWay(Kind.FLUSH);
        copies.assignments.addAll(Assignment.spread(
                turn, epoch, Kind.FLUSH, turn.job.base().orElse(null), rank -> {
                    List<String> holders = turn.holders(epoch, rank);
                    // After a failure another holder tries: the fault may be one node's mount.
                    return holders.isEmpty() || underWay.contains(rank) || copies.stored.containsKey(rank)
                            ? Optional.empty()
                            : Optional.of(holders.get(copies.storeFailures % holders.size()));
                }));
    }
}
