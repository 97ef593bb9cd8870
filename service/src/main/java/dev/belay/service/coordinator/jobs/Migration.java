package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.Succession;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One move of a node's ranks to spares. It does not outlive the coordinator: the ranks then run on where they are. */
final class Migration {
    enum State {
        /** The spares have their ranks' numbers, and are setting up. */
        PREPARING,
        CAPTURING,
        RESTORING,
        DONE,
        FAILED
    }

    record Move(Incarnation.Seat from, Incarnation.Seat to) {}

    final long id = ThreadLocalRandom.current().nextLong(1, 1L << 53);
    final Instant startedAt = Lifecycle.now();
    final Incarnation run;
    final String node;
    final List<Move> moves;
    final Map<String, Long> millis = new LinkedHashMap<>();

    /** By rank, once it has captured. */
    final Map<Integer, Succession.Legacy> legacies = new HashMap<>();

    State state = State.PREPARING;
    long stateSince = System.nanoTime();

    @Nullable
    Epoch epoch;

    @Nullable
    String cause;

    Migration(Incarnation run, String node, List<Move> moves) {
        this.run = run;
        this.node = node;
        this.moves = moves;
    }

    boolean isOver() {
        return state.compareTo(State.DONE) >= 0;
    }

    void advance(State next) {
        long now = System.nanoTime();
        millis.put(state.name().toLowerCase(Locale.ROOT), TimeUnit.NANOSECONDS.toMillis(now - stateSince));
        stateSince = now;
        state = next;
    }

    /** What it has to say to a process that has no seat. */
    Optional<JobOrders.Seat> verdict(RankReport rank) {
        for (Move move : moves) {
            if (move.from.session() == rank.session() && state == State.DONE) {
                return Optional.of(
                        new JobOrders.Seat(JobOrders.Verdict.MOVED, "it has moved to node " + move.to.node()));
            } else if (move.to.session() == rank.session() && state == State.FAILED) {
                return Optional.of(new JobOrders.Seat(JobOrders.Verdict.ENDED, move.from + " stays there: " + cause));
            } else if (move.to.session() == rank.session() && !isOver()) {
                int place = move.to.rank();
                return Optional.of(new JobOrders.Seat(
                        JobOrders.Verdict.ADMITTED, "", new Succession(place, run.ranks(), legacies.get(place))));
            }
        }
        return Optional.empty();
    }
}
