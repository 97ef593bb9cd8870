package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Task;
import dev.belay.service.store.Stored;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The replications and flushes of one checkpoint. After a restart they are simply ordered again. */
final class Copies {
    /** Those who wait for the store ride out this many failures, which with their backoff take about 15 s. */
    private static final int FAILURES_TO_TELL = 7;

    final List<Assignment> assignments = new ArrayList<>();

    /** By rank: the node that captured it. */
    final Map<Integer, String> origins = new HashMap<>();

    /** By rank: its place in the store, once it has one. */
    final Map<Integer, Stored> stored = new HashMap<>();

    /** Files that are not in its manifest, and that a write or a read under way may need. */
    final Set<String> borrowed = new HashSet<>();

    /** By node: when it may be asked again, after it failed to take a replica. */
    final Map<String, Long> partnerRetryAt = new HashMap<>();

    /** How many failure domains have each image in memory, at the least. */
    int domains;

    int storeFailures;
    long storeRetryAt = System.nanoTime();

    /** The manifest is being written. */
    boolean publishing;

    boolean has(Task.Kind kind) {
        return (publishing && kind == Task.Kind.FLUSH)
                || assignments.stream().anyMatch(assignment -> assignment.kind() == kind);
    }

    boolean isBusy() {
        return publishing || !assignments.isEmpty();
    }

    boolean isStoreFailing() {
        return storeFailures >= FAILURES_TO_TELL;
    }

    Set<Integer> ranksUnderWay(Task.Kind kind) {
        return assignments.stream()
                .filter(assignment -> assignment.kind() == kind)
                .flatMap(assignment -> assignment.ranks().stream())
                .collect(Collectors.toSet());
    }

    /** What the store must keep for it, beside what its manifest names. */
    Stream<String> files() {
        return Stream.concat(
                borrowed.stream(),
                stored.values().stream().distinct().flatMap(its -> Stream.concat(Stream.of(its.map()), its.packs())));
    }
}
