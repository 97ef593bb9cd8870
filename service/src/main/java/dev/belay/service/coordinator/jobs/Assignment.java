package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Task;
import dev.belay.service.config.Durations;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Task} that a node has been given.
 *
 * @param base as {@link Task#base}
 */
record Assignment(long id, String node, Task.Kind kind, List<Integer> ranks, List<String> base, long since) {
    /**
     * One for each node that the ranks of an epoch are given to.
     *
     * @param base the durable epoch whose chunks need not be stored or checked again
     */
    static List<Assignment> spread(
            Turn turn, Epoch epoch, Task.Kind kind, @Nullable Epoch base, IntFunction<Optional<String>> nodeFor) {
        Map<String, List<Integer>> ranksByNode = new TreeMap<>();
        for (int rank = 0; rank < epoch.identity.ranks(); rank++) {
            Optional<String> node = nodeFor.apply(rank);
            if (node.isPresent()) {
                ranksByNode.computeIfAbsent(node.get(), _ -> new ArrayList<>()).add(rank);
            }
        }
        if (!ranksByNode.isEmpty()) {
            turn.hasPassed(turn.now, turn.job.settings.timeout());
            Optional.ofNullable(base).ifPresent(its -> its.files().forEach(epoch.copies.borrowed::add));
        }
        List<Assignment> assignments = new ArrayList<>();
        ranksByNode.forEach((node, ranks) -> {
            List<String> maps = base == null
                    ? List.of()
                    : ranks.stream()
                            .flatMap(rank -> base.map(rank).stream())
                            .distinct()
                            .toList();
            assignments.add(new Assignment(ThreadLocalRandom.current().nextLong(), node, kind, ranks, maps, turn.now));
        });
        return assignments;
    }

    /** How it has ended; empty while it may still. */
    Optional<JobReport.Done> end(Turn turn, Nodes nodes) {
        Duration timeout = turn.job.settings.timeout();
        return Optional.ofNullable(turn.job.reports.get(node)).stream()
                .flatMap(report -> report.done().stream())
                .filter(done -> done.task() == id)
                .findFirst()
                .or(() -> failure(!nodes.isUp(node), "it is down"))
                .or(() -> failure(
                        turn.hasPassed(since, timeout), "it did not finish within " + Durations.format(timeout)));
    }

    private Optional<JobReport.Done> failure(boolean failed, String cause) {
        return failed ? Optional.of(new JobReport.Done(id, null, null, cause)) : Optional.empty();
    }
}
