package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.Source;
import dev.belay.service.store.Stored;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One turn of one job: the time, and its agents' reports indexed for the rules. */
final class Turn {
    /** Something that a node reported. */
    record At<T>(String node, T report) {}

    final Job job;
    final long now = System.nanoTime();

    /** By session. */
    final Map<Long, At<RankReport>> sessions = new LinkedHashMap<>();

    private final Map<CutId, Map<Integer, At<JobReport.Capture>>> captures = new HashMap<>();
    private final Map<CutId, Map<Integer, List<String>>> holders = new HashMap<>();
    private long wakeIn = Long.MAX_VALUE;

    Turn(Job job) {
        this.job = job;
        job.reports.forEach((node, report) -> {
            report.ranks().forEach(rank -> sessions.put(rank.session(), new At<>(node, rank)));
            for (JobReport.Capture capture : report.captures()) {
                captures.computeIfAbsent(capture.cut(), _ -> new TreeMap<>())
                        .put(capture.rank(), new At<>(node, capture));
            }
            for (JobReport.Held held : report.held()) {
                Map<Integer, List<String>> byRank = holders.computeIfAbsent(held.cut(), _ -> new HashMap<>());
                held.images()
                        .keySet()
                        .forEach(rank -> byRank.computeIfAbsent(rank, _ -> new ArrayList<>(2))
                                .add(node));
            }
        });
    }

    /** Whether this long has passed since then. If not, the job gets a turn when it has. */
    boolean hasPassed(long since, Duration duration) {
        return isDue(since + duration.toNanos());
    }

    boolean isDue(long deadline) {
        if (deadline - now > 0) {
            wakeIn = Math.min(wakeIn, deadline - now);
            return false;
        }
        return true;
    }

    /** Asks for another turn at once, because a rule has done what an earlier rule must see. */
    void again() {
        wakeIn = 0;
    }

    OptionalLong wakeIn() {
        return wakeIn == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(wakeIn);
    }

    /** What the process in a rank's seat reports, provided that it has joined this incarnation. */
    @Nullable
    RankReport member(Incarnation run, int rank) {
        Incarnation.Seat seat = run.seats.get(rank);
        At<RankReport> session = seat == null ? null : sessions.get(seat.session());
        RankReport.Member member = session == null ? null : session.report.member();
        return session != null && member != null && member.incarnation() == run.id() ? session.report : null;
    }

    Stream<RankReport> members(Incarnation run) {
        return run.seats.keySet().stream().map(rank -> member(run, rank)).filter(Objects::nonNull);
    }

    /** Names the ranks whose report is missing or fails the test. */
    Optional<String> lacking(Incarnation run, Predicate<RankReport> test) {
        return run.name(rank -> {
            RankReport report = member(run, rank);
            return report == null || !test.test(report);
        });
    }

    Set<CutId> capturedCuts() {
        return captures.keySet();
    }

    Map<Integer, At<JobReport.Capture>> captures(CutId cut) {
        return captures.getOrDefault(cut, Map.of());
    }

    /** The nodes that have an image in memory, the one that captured it first. */
    List<String> holders(Epoch epoch, int rank) {
        String origin = epoch.copies.origins.get(rank);
        List<String> nodes = holders.getOrDefault(epoch.cut, Map.of()).getOrDefault(rank, List.of());
        int at = nodes.indexOf(origin == null ? "" : origin);
        if (at > 0) {
            nodes.addFirst(nodes.remove(at));
        }
        return nodes;
    }

    boolean isHeld(Epoch epoch) {
        return holders.containsKey(epoch.cut);
    }

    Source source(Epoch epoch, int rank) {
        Optional<String> map = epoch.map(rank)
                .or(() -> Optional.ofNullable(epoch.copies.stored.get(rank)).map(Stored::map));
        return new Source(
                epoch.checkpoint().images().get(rank),
                holders(epoch, rank),
                map.stream().toList());
    }

    /** Why the checkpoint cannot be read whole just now; empty if it can. */
    Optional<String> gap(Epoch epoch) {
        return IntStream.range(0, epoch.identity.ranks())
                .filter(rank -> epoch.shelved == null
                        && !epoch.copies.stored.containsKey(rank)
                        && holders(epoch, rank).isEmpty())
                .mapToObj(rank -> "no live node has the image of rank " + rank
                        + Optional.ofNullable(epoch.copies.origins.get(rank))
                                .map(node -> ", captured on node " + node)
                                .orElse(""))
                .findFirst();
    }
}
