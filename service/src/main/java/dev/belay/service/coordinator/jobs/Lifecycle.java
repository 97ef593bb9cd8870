package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Mode;
import dev.belay.service.coordinator.nodes.Nodes;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Moves epochs and incarnations from state to state, and logs and counts each move. */
final class Lifecycle {
    private static final Logger LOG = LoggerFactory.getLogger(Lifecycle.class);
    private static final String FLUSHING = "flushing";

    private final Nodes nodes;
    private final MeterRegistry meters;

    Lifecycle(Nodes nodes, MeterRegistry meters) {
        this.nodes = nodes;
        this.meters = meters;
        Stream.of(EpochState.COMMITTED, EpochState.DURABLE, EpochState.FAILED, EpochState.DROPPED)
                .forEach(this::outcomes);
        Stream.of(EpochState.PAUSING, EpochState.CAPTURING, EpochState.REPLICATING, FLUSHING)
                .map(String::valueOf)
                .forEach(this::phaseTimer);
    }

    /** Begins an epoch. Its cut is named by its number unless the ranks have named it. */
    Epoch open(Job job, Incarnation run, Epoch.Trigger trigger, @Nullable CutId cut, EpochState state) {
        long number = job.nextEpochNumber();
        run.lastEpochAt = System.nanoTime();
        return job.add(new Epoch(
                new Epoch.Identity(
                        number,
                        cut == null ? new CutId(run.id(), number) : cut,
                        run.identity.number(),
                        run.ranks(),
                        trigger,
                        now()),
                state));
    }

    void advance(Job job, Epoch epoch, EpochState next) {
        long elapsed = System.nanoTime() - epoch.phaseSince;
        if (epoch.state != EpochState.QUEUED && epoch.state != EpochState.COMMITTED) {
            time(epoch, epoch.state.toString(), elapsed);
        }
        if (next.compareTo(EpochState.COMMITTED) < 0) {
            epoch.phaseSince += elapsed;
        } else if (epoch.state != EpochState.COMMITTED) {
            outcomes(EpochState.COMMITTED).increment();
        }
        if (next == EpochState.DURABLE) {
            time(epoch, FLUSHING, elapsed);
            outcomes(next).increment();
            LOG.info(
                    "Job {}: epoch {} is durable: step {}, {} bytes, milliseconds {}",
                    job.name,
                    epoch.number,
                    epoch.step,
                    epoch.bytes,
                    epoch.millis);
        }
        epoch.state = next;
        // Ranks may be holding while an epoch is open, so those moves do not wait for the catalog.
        epoch.unsaved |= !next.isOpen();
    }

    void fail(Job job, Epoch epoch, String cause) {
        LOG.warn("Job {}: epoch {} failed: {}", job.name, epoch.number, cause);
        end(job, epoch, EpochState.FAILED, cause);
    }

    void drop(Job job, Epoch epoch, String cause) {
        end(job, epoch, EpochState.DROPPED, cause);
    }

    /** Begins an incarnation with the seats that carry over into it. */
    Incarnation begin(Job job, String launch, int ranks, Mode mode, boolean fresh, List<Incarnation.Seat> survivors) {
        long id = UUID.randomUUID().getLeastSignificantBits();
        Incarnation run = new Incarnation(
                new Incarnation.Identity(id, job.nextIncarnationNumber(), launch, ranks, mode, fresh, now()));
        survivors.forEach(run::seat);
        job.run = run;
        job.exists = true;
        return run;
    }

    void end(Turn turn, Incarnation run, Incarnation.EndKind kind, String cause) {
        Job job = turn.job;
        LOG.info("Job {}: incarnation {} has ended: {}", job.name, run.identity.number(), cause);
        run.end = new Incarnation.End(kind, cause);
        run.barrier = null;
        job.activeAt = turn.now;
        // An incarnation that never had its parent decided has captured nothing.
        if (run.parent != null) {
            job.closing = new Job.Closing(run, probe(run.seats.values()));
        }
        turn.again();
    }

    /** Ends the incarnation and begins the next with the same processes. */
    void rollBack(Turn turn, Incarnation run, String cause) {
        Optional<Incarnation.Seat> finished =
                run.seats(Incarnation.SeatState.FINISHED).stream().findFirst();
        if (finished.isPresent()) {
            end(turn, run, Incarnation.EndKind.FAILED, cause + ", but " + finished.get() + " had finished");
            return;
        }
        end(turn, run, Incarnation.EndKind.ROLLED_BACK, cause);
        begin(
                turn.job,
                run.identity.launch(),
                run.ranks(),
                run.identity.mode(),
                false,
                List.copyOf(run.seats.values()));
    }

    /** Asks the nodes of these seats for a fresh report. */
    Map<String, Long> probe(Collection<Incarnation.Seat> seats) {
        Map<String, Long> probes = new HashMap<>();
        seats.forEach(seat -> probes.computeIfAbsent(seat.node(), nodes::probe));
        return probes;
    }

    static Instant now() {
        return Instant.now().truncatedTo(ChronoUnit.MILLIS);
    }

    private void end(Job job, Epoch epoch, EpochState state, String cause) {
        epoch.state = state;
        epoch.cause = cause;
        epoch.unsaved = true;
        epoch.discard();
        job.lineage =
                job.lineage.stream().filter(number -> number != epoch.number).toList();
        job.shelf.untidy = true;
        outcomes(state).increment();
    }

    private void time(Epoch epoch, String phase, long nanos) {
        epoch.millis.put(phase, TimeUnit.NANOSECONDS.toMillis(nanos));
        phaseTimer(phase).record(nanos, TimeUnit.NANOSECONDS);
    }

    private Timer phaseTimer(String phase) {
        return Timer.builder("belay.epoch.phase")
                .description(
                        "Time that epochs spend in each phase; replicating and flushing both begin at the capture's end")
                .tag("phase", phase)
                .serviceLevelObjectives(Stream.of(10, 100, 1000, 10_000, 100_000)
                        .map(Duration::ofMillis)
                        .toArray(Duration[]::new))
                .register(meters);
    }

    private Counter outcomes(EpochState outcome) {
        return Counter.builder("belay.epochs")
                .description("Epochs that have reached each outcome")
                .tag("outcome", outcome.toString())
                .register(meters);
    }
}
