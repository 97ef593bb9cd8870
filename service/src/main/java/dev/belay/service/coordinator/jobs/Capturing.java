package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport.Capture;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.config.Durations;
import dev.belay.service.coordinator.nodes.Nodes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rule that gathers the ranks' captures of an epoch, has them sealed with their messages, and completes it. */
record Capturing(Nodes nodes, Lifecycle lifecycle, Barriers barriers) {
    private static final Comparator<Epoch> IN_ORDER_TAKEN = Comparator.<Epoch>comparingLong(
                    epoch -> Objects.requireNonNullElse(epoch.step, 0L))
            .thenComparingLong(epoch -> -epoch.cut.serial());

    void apply(Turn turn) {
        Job job = turn.job;
        turn.capturedCuts().stream()
                .filter(cut -> cut.byRanks() && job.epoch(cut) == null)
                .sorted(Comparator.comparingLong(cut -> -cut.serial()))
                .forEach(cut -> capturer(job, cut)
                        .ifPresent(run -> lifecycle.open(job, run, Epoch.Trigger.RANK, cut, EpochState.CAPTURING)));
        int open = job.epochs(epoch -> epoch.state.isOpen()).size();
        Job.Closing closing = job.closing;
        boolean closed = closing != null
                && closing.probes().entrySet().stream()
                        .allMatch(probe ->
                                !nodes.isUp(probe.getKey()) || nodes.hasAnswered(probe.getKey(), probe.getValue()));
        for (Epoch epoch : job.epochs(epoch -> epoch.state == EpochState.CAPTURING)) {
            gather(turn, epoch, closed).ifPresent(cause -> lifecycle.fail(job, epoch, cause));
        }
        if (closed) {
            job.closing = null;
            // Its ranks may have left images unfinished.
            job.shelf.untidy = true;
        }
        // The lineage follows the order of completion, so no epoch may overtake an earlier one that is being sealed.
        job.epochs(epoch -> epoch.owed != null).stream()
                .sorted(IN_ORDER_TAKEN)
                .takeWhile(epoch -> turn.captures(epoch.cut).values().stream()
                        .allMatch(part -> part.report().image() != null))
                .forEachOrdered(epoch -> complete(turn, epoch));
        // A new incarnation may have been waiting for this to pick its parent.
        if (closed
                || (job.epochs(epoch -> epoch.state.isOpen()).size() < open
                        && job.run != null
                        && job.run.parent == null)) {
            turn.again();
        }
    }

    /** The incarnation that a cut is of, if its captures still count. */
    private static Optional<Incarnation> capturer(Job job, CutId cut) {
        return Stream.of(job.liveRun(), job.closing == null ? null : job.closing.incarnation())
                .filter(run -> run != null && run.id() == cut.incarnation())
                .map(Objects::requireNonNull)
                .findFirst();
    }

    /** Returns why the epoch cannot complete. */
    private Optional<String> gather(Turn turn, Epoch epoch, boolean closed) {
        Map<Integer, Turn.At<Capture>> parts = turn.captures(epoch.cut);
        List<Capture> captures = parts.values().stream().map(Turn.At::report).toList();
        epoch.captured = (int)
                captures.stream().filter(capture -> capture.tally() != null).count();
        Optional<Incarnation> run = capturer(turn.job, epoch.cut);
        Optional<String> fault = parts.values().stream()
                .filter(part -> part.report().failure() != null || part.report().rank() >= epoch.identity.ranks())
                .map(part -> "rank " + part.report().rank() + " on node " + part.node() + " could not capture: "
                        + part.report().failure())
                .findFirst()
                .or(() ->
                        run.filter(its -> its.identity.mode() == Mode.LOCKSTEP).flatMap(_ -> unequalSteps(captures)));
        if (fault.isEmpty() && parts.size() < epoch.identity.ranks()) {
            fault = run.isEmpty()
                    ? Optional.of("its incarnation ended, and not every rank's capture is left")
                    : neverComing(turn, run.get(), epoch, closed);
        }
        if (fault.isEmpty() && epoch.captured == epoch.identity.ranks() && epoch.owed == null) {
            epoch.step = captures.stream().mapToLong(Capture::step).min().orElseThrow();
            MessageAccounts accounts = new MessageAccounts(captures);
            fault = accounts.orphan();
            epoch.owed = accounts.owed();
        }
        Duration timeout = turn.job.settings.timeout();
        if (fault.isEmpty() && turn.hasPassed(epoch.phaseSince, timeout)) {
            boolean sealing = epoch.owed != null;
            IntPredicate late = rank -> {
                Turn.At<Capture> part = parts.get(rank);
                return part == null
                        || (sealing ? part.report().image() : part.report().tally()) == null;
            };
            return run.flatMap(its -> its.name(late))
                    .or(() -> IntStream.range(0, epoch.identity.ranks())
                            .filter(late)
                            .mapToObj(rank -> "rank " + rank)
                            .findFirst())
                    .map(ranks -> ranks + " did not capture within " + Durations.format(timeout));
        }
        return fault;
    }

    private Optional<String> neverComing(Turn turn, Incarnation run, Epoch epoch, boolean closed) {
        Map<Integer, Turn.At<Capture>> parts = turn.captures(epoch.cut);
        if (run.end != null) {
            Incarnation.End end = run.end;
            return run.name(rank -> closed && !parts.containsKey(rank))
                    .map(ranks -> ranks + " had not captured when " + end.cause());
        }
        return run.seats.values().stream()
                .filter(seat -> !parts.containsKey(seat.rank()))
                .flatMap(seat -> barriers
                        .absence(seat)
                        .or(() -> Optional.of(seat + " went past the cut without capturing")
                                .filter(_ -> hasPassed(turn.member(run, seat.rank()), epoch)))
                        .stream())
                .findFirst();
    }

    private static boolean hasPassed(@Nullable RankReport rank, Epoch epoch) {
        if (rank == null) {
            return false;
        }
        CutId last = rank.lastCut();
        RankReport.Armed armed = rank.armed();
        return epoch.cut.byRanks()
                ? last != null && last.serial() < epoch.cut.serial()
                : armed != null && armed.barrier() == epoch.number && armed.gaveUp();
    }

    private static Optional<String> unequalSteps(List<Capture> captures) {
        return captures.stream()
                .filter(capture -> capture.step() != captures.getFirst().step())
                .findFirst()
                .map(odd -> "rank " + captures.getFirst().rank() + " captured at step "
                        + captures.getFirst().step() + " and rank " + odd.rank() + " at step " + odd.step()
                        + ": in a lockstep job, all ranks must have the same safe points");
    }

    private void complete(Turn turn, Epoch epoch) {
        Job job = turn.job;
        List<String> borrowed = turn.captures(epoch.cut).values().stream()
                .flatMap(part -> Stream.ofNullable(part.report().stored()))
                .flatMap(stored -> stored.borrowed().stream())
                .toList();
        if (!borrowed.isEmpty() && !job.files().containsAll(borrowed)) {
            lifecycle.fail(
                    job,
                    epoch,
                    "it refers to an earlier epoch's packs, which were let go while its node was out of reach");
            return;
        }
        List<ImageRef> images = new ArrayList<>();
        turn.captures(epoch.cut).forEach((rank, part) -> {
            images.add(Objects.requireNonNull(part.report().image()));
            epoch.copies.origins.put(rank, part.node());
            Optional.ofNullable(part.report().stored()).ifPresent(stored -> epoch.copies.stored.put(rank, stored));
        });
        Label label = new Label(
                epoch.cut,
                epoch.number,
                epoch.identity.incarnation(),
                job.lastSequence() + 1,
                Objects.requireNonNull(epoch.step),
                images.size(),
                Lifecycle.now(),
                job.lineage);
        epoch.complete(new Checkpoint(label, images));
        job.continueFrom(epoch);
        lifecycle.advance(job, epoch, EpochState.REPLICATING);
    }
}
