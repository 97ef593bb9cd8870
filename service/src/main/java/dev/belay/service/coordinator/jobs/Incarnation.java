package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.Run;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One run of a job, from its first attach or a roll-back until a rank dies or all are done. */
final class Incarnation {
    enum SeatState {
        RUNNING,
        FINISHED,
        DEAD
    }

    /** The process that has a rank's place. */
    record Seat(int rank, long session, String node, int pid, SeatState state) {
        Seat with(SeatState next) {
            return new Seat(rank, session, node, pid, next);
        }

        @Override
        public String toString() {
            return "rank " + rank + " on node " + node;
        }
    }

    enum EndKind {
        FINISHED,
        STOPPED,
        FAILED,
        ROLLED_BACK
    }

    record End(EndKind kind, String cause) {}

    /** What is fixed when it begins. */
    record Identity(long id, int number, String launch, int ranks, Mode mode, boolean fresh, Instant startedAt) {}

    /** What the catalog keeps of it. */
    record Row(
            Identity identity,
            List<Seat> seats,
            @Nullable Long parent,
            boolean started,
            boolean messaging,
            JobView.@Nullable Restore restored,
            @Nullable End end) {}

    /** The parent of an incarnation that starts from scratch. */
    static final long NO_PARENT = 0;

    final Identity identity;
    final NavigableMap<Integer, Seat> seats = new TreeMap<>();
    final long begunAt = System.nanoTime();

    /** The epoch that it starts from; null until that is decided. */
    @Nullable
    Long parent;

    /** Set once every rank has verified the parent, or gone on without. */
    JobView.@Nullable Restore restored;

    /** Every rank has got past its restore. */
    boolean started;

    /** Some rank has used its VCs. */
    boolean messaging;

    @Nullable
    End end;

    // What follows is rebuilt from reports after a restart, or is better begun anew.

    /** By rank: since when a running seat's process has been in no report. */
    final Map<Integer, Long> missingSince = new HashMap<>();

    /** By epoch: why it was passed over. */
    final Map<Long, String> rejected = new LinkedHashMap<>();

    RestorePlan.@Nullable Impossible impossible;

    @Nullable
    Long restoringSince;

    @Nullable
    Long desertedSince;

    Run.@Nullable Barrier barrier;

    long barrierSince;
    boolean rollBackWanted;

    /** The interval counts from here. */
    long lastEpochAt = System.nanoTime();

    private Run.@Nullable Placement placement;

    Incarnation(Identity identity) {
        this.identity = identity;
    }

    Incarnation(Row row) {
        this(row.identity);
        row.seats.forEach(this::seat);
        parent = row.parent;
        started = row.started;
        messaging = row.messaging;
        restored = row.restored;
        end = row.end;
    }

    Row row() {
        return new Row(identity, List.copyOf(seats.values()), parent, started, messaging, restored, end);
    }

    long id() {
        return identity.id;
    }

    int ranks() {
        return identity.ranks;
    }

    int attached() {
        return seats(SeatState.RUNNING).size() - missingSince.size();
    }

    void seat(Seat seat) {
        Seat before = seats.put(seat.rank, seat);
        if (before == null || !before.node.equals(seat.node)) {
            placement = null;
        }
    }

    boolean isSeated(RankReport rank) {
        Seat seat = seats.get(rank.claim().rank());
        return seat != null && seat.session == rank.session();
    }

    boolean hasFinished(int rank) {
        Seat seat = seats.get(rank);
        return seat != null && seat.state == SeatState.FINISHED;
    }

    List<Seat> seats(SeatState state) {
        return seats.values().stream().filter(seat -> seat.state == state).toList();
    }

    Run.Placement placement() {
        if (placement == null) {
            Map<Integer, String> nodes = new TreeMap<>();
            seats.forEach((rank, seat) -> nodes.put(rank, seat.node));
            placement = new Run.Placement(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE), nodes);
        }
        return placement;
    }

    /** Names the ranks that pass the test, for a sentence; empty if there are none. */
    Optional<String> name(IntPredicate test) {
        int shown = 3;
        int[] ranks = IntStream.range(0, ranks()).filter(test).toArray();
        String names = Arrays.stream(ranks)
                .limit(shown)
                .mapToObj(rank -> Objects.toString(seats.get(rank), "rank " + rank))
                .collect(Collectors.joining(", "));
        return ranks.length == 0
                ? Optional.empty()
                : Optional.of(ranks.length > shown ? names + " and " + (ranks.length - shown) + " more" : names);
    }
}
