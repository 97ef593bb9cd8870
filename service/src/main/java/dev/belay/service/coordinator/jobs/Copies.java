package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Tier;
import dev.belay.service.store.Stored;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The replications and flushes of one checkpoint. After a restart they are simply ordered again. */
final class Copies {
    /** Those who wait for the store ride out this many failures, which with their backoff take about 15 s. */
    private static final int FAILURES_TO_TELL = 7;

    record Assignment(long id, String node, Tier to, List<Integer> ranks, long since) {}

    final List<Assignment> assignments = new ArrayList<>();

    /** By rank: the node that captured it. */
    final Map<Integer, String> origins = new HashMap<>();

    /** By rank: its place in the store, once it has one. */
    final Map<Integer, Stored> stored = new HashMap<>();

    /** By node: when it may be asked again, after it failed to take a replica. */
    final Map<String, Long> partnerRetryAt = new HashMap<>();

    /** How many failure domains have each image in memory, at the least. */
    int domains;

    int storeFailures;
    long storeRetryAt = System.nanoTime();

    /** The manifest is being written. */
    boolean publishing;

    boolean has(Tier to) {
        return (publishing && to == Tier.STORE) || assignments.stream().anyMatch(assignment -> assignment.to == to);
    }

    boolean isBusy() {
        return publishing || !assignments.isEmpty();
    }

    boolean isStoreFailing() {
        return storeFailures >= FAILURES_TO_TELL;
    }

    Set<Integer> ranksUnderWay(Tier to) {
        return assignments.stream()
                .filter(assignment -> assignment.to == to)
                .flatMap(assignment -> assignment.ranks.stream())
                .collect(Collectors.toSet());
    }
}
