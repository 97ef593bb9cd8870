package dev.belay.service.coordinator.jobs;

import dev.belay.dataplane.vc.Standing;
import dev.belay.dataplane.vc.Tally;
import dev.belay.service.cluster.JobReport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Sets what each rank had sent at its cut against what each had consumed. Markers alone would miss the message on a VC
 * that was opened just before the cut, as its receiver does not know to wait for one.
 */
final class MessageAccounts {
    private final Map<Integer, Tally> tallies = new TreeMap<>();

    /** By receiver, then by sender. */
    private final Map<Integer, Map<Integer, Long>> sentTo = new HashMap<>();

    MessageAccounts(List<JobReport.Capture> captures) {
        captures.forEach(capture -> tallies.put(capture.rank(), Objects.requireNonNull(capture.tally())));
        tallies.forEach((sender, tally) -> tally.sent()
                .forEach((receiver, sent) ->
                        sentTo.computeIfAbsent(receiver, _ -> new TreeMap<>()).put(sender, sent)));
    }

    /** For each rank that has messages to save, what every source had sent to it. */
    Map<Integer, Map<Integer, Long>> owed() {
        Map<Integer, Map<Integer, Long>> owed = new HashMap<>();
        tallies.forEach((rank, tally) -> {
            Map<Integer, Long> sent = sentTo.getOrDefault(rank, Map.of());
            if (tally.backlog() || !sent.equals(tally.consumed())) {
                owed.put(rank, sent);
            }
        });
        return owed;
    }

    Standing standing(int rank) {
        return new Standing(Objects.requireNonNull(tallies.get(rank)), sentTo.getOrDefault(rank, Map.of()));
    }

    /** A message that was consumed before the cut and sent after it would come twice after a restart. */
    Optional<String> orphan() {
        return tallies.entrySet().stream()
                .flatMap(receiver -> receiver.getValue().consumed().entrySet().stream()
                        .filter(from -> from.getValue()
                                > sentTo.getOrDefault(receiver.getKey(), Map.of())
                                        .getOrDefault(from.getKey(), 0L))
                        .map(from -> "rank " + receiver.getKey() + " had consumed more than rank " + from.getKey()
                                + " had sent at the cut"))
                .findFirst();
    }
}
