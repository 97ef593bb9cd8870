package dev.belay.service.coordinator.jobs;

import dev.belay.dataplane.pool.Share;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobOrders.Fate;
import dev.belay.service.cluster.JobOrders.Verdict;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.Run;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.ViewPlan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts a job's state, after a turn, into orders for each of its nodes. */
final class OrderWriter {
    private static final int FAILED_CUTS_TOLD = 16;

    private final Turn turn;
    private final Job job;
    private final Retaining retaining;
    private final Map<String, List<Task>> tasks = new HashMap<>();
    private final Map<CutId, Fate> fates = new HashMap<>();
    private final List<Long> failedCuts;
    private final @Nullable Epoch base;

    private final @Nullable Share share;

    OrderWriter(Turn turn, Retaining retaining, @Nullable Share share) {
        this.share = share;
        this.turn = turn;
        this.job = turn.job;
        this.retaining = retaining;
        this.failedCuts = job.epochs.descendingMap().values().stream()
                .filter(epoch ->
                        epoch.state == EpochState.FAILED && job.run != null && epoch.cut.incarnation() == job.run.id())
                .limit(FAILED_CUTS_TOLD)
                .map(epoch -> epoch.cut.serial())
                .toList();
        this.base = job.base().orElse(null);
        job.epochs
                .values()
                .forEach(epoch -> epoch.copies.assignments.forEach(assignment -> addTask(epoch, assignment)));
        job.check().ifPresent(check -> check.assignments.forEach(assignment -> addTask(check.epoch, assignment)));
    }

    /** By node. */
    Map<String, JobOrders> write() {
        Map<String, JobOrders> orders = new HashMap<>();
        tasks.forEach((node, its) -> orders.put(node, JobOrders.onlyTasks(job.name, its, share)));
        job.reports.forEach((node, report) -> orders.put(node, write(node, report)));
        return orders;
    }

    private void addTask(Epoch epoch, Assignment assignment) {
        // A repair may also draw on the epoch before, which can have a copy of its own of a chunk.
        Optional<Epoch> older = assignment.kind() != Task.Kind.AUDIT_STORE
                ? Optional.empty()
                : job.newestFirst().stream()
                        .filter(other -> other.sequence() < epoch.sequence())
                        .findFirst();
        Map<Integer, Source> images = new TreeMap<>();
        for (int rank : assignment.ranks()) {
            Source own = turn.source(epoch, rank);
            List<String> maps = Stream.concat(own.maps().stream(), older.flatMap(other -> other.map(rank)).stream())
                    .toList();
            images.put(rank, new Source(own.image(), own.holders(), maps));
        }
        tasks.computeIfAbsent(assignment.node(), _ -> new ArrayList<>())
                .add(new Task(
                        assignment.id(),
                        assignment.kind(),
                        epoch.cut,
                        images,
                        epoch.state != EpochState.DURABLE,
                        assignment.base()));
    }

    private JobOrders write(String node, JobReport report) {
        Map<Long, ViewPlan> views = new HashMap<>();
        report.views().forEach(view -> views.compute(view.id(), (id, _) -> job.views.get(id)));
        Map<Long, JobOrders.Seat> seats = new HashMap<>();
        report.ranks().forEach(rank -> seat(rank, report).ifPresent(seat -> seats.put(rank.session(), seat)));
        List<Fate> cuts = Stream.of(
                        report.captures().stream().map(JobReport.Capture::cut),
                        report.held().stream().map(JobReport.Held::cut),
                        report.ranks().stream().flatMap(rank -> Stream.ofNullable(rank.lastCut())))
                .flatMap(Function.identity())
                .distinct()
                .map(cut -> fate(cut, report))
                .map(fate -> retaining.mayLeave(job, fate.cut(), node) ? fate.letGo() : fate)
                .toList();
        Incarnation run = job.run != null
                        && (report.ranks().stream().anyMatch(job.run::isSeated)
                                || seats.values().stream().anyMatch(seat -> seat.succession() != null))
                ? job.run
                : null;
        Map<Long, Errand.Answer> answers = new HashMap<>();
        report.errands().forEach(errand -> answers.compute(errand.id(), (id, _) -> job.answers.get(id)));
        return new JobOrders(
                job.name,
                seats,
                run == null ? null : run(run, node, report),
                cuts,
                tasks.getOrDefault(node, List.of()),
                views,
                answers,
                Requesting.served(job, report),
                share);
    }

    /** Empty while a claim is undecided. */
    private Optional<JobOrders.Seat> seat(RankReport rank, JobReport report) {
        Incarnation run = job.run;
        boolean seated = run != null && run.isSeated(rank);
        Incarnation.End end = run == null ? null : run.end;
        if (rank.phase().isOver()) {
            // A finished rank's port closes when it is forgotten. What it has sent needs a route and a receiver first.
            boolean undelivered = run != null
                    && seated
                    && end == null
                    && (!run.started || isUnplaced(run, report) || job.moving() != null);
            return undelivered ? Optional.empty() : verdict(Verdict.FORGET, "the rank has gone");
        } else if (job.claims.refused.containsKey(rank.session())) {
            return Optional.ofNullable(job.claims.refused.get(rank.session()));
        } else if (!seated
                && job.migration != null
                && job.migration.verdict(rank).isPresent()) {
            return job.migration.verdict(rank);
        } else if (run == null || !seated) {
            return rank.member() == null
                    ? Optional.empty()
                    : verdict(
                            Verdict.ENDED,
                            "incarnation " + rank.member().number() + " of job " + job.name
                                    + " is over, and this process has no part in a later one");
        } else if (end == null || (end.kind() == Incarnation.EndKind.FAILED && run.identity.mode() == Mode.FREE)) {
            return run.parent == null && rank.member() == null
                    ? Optional.empty()
                    : Optional.of(JobOrders.Seat.ADMITTED);
        }
        return verdict(
                end.kind() == Incarnation.EndKind.STOPPED ? Verdict.STOP : Verdict.ENDED,
                "job " + job.name + " has ended, because " + end.cause() + ": launch it again to resume");
    }

    private static Optional<JobOrders.Seat> verdict(Verdict verdict, String reason) {
        return Optional.of(new JobOrders.Seat(verdict, reason));
    }

    private static boolean isUnplaced(Incarnation run, JobReport report) {
        return run.messaging && report.placement() != run.placement().version();
    }

    private Run run(Incarnation run, String node, JobReport report) {
        Migration moving = job.moving();
        Run.Barrier barrier = run.barrier;
        if (barrier != null
                && moving != null
                && moving.epoch != null
                && moving.epoch.number == barrier.id()
                && !moving.node.equals(node)) {
            barrier = barrier.withoutStop();
        }
        Set<Integer> finished = report.ranks().stream()
                .flatMap(rank -> rank.messaging().broken().stream())
                .filter(run::hasFinished)
                .collect(Collectors.toSet());
        return new Run(
                new RankReport.Member(run.id(), run.identity.number()),
                run.identity.mode(),
                job.settings.timeout(),
                plan(run, report),
                barrier,
                isUnplaced(run, report) ? run.placement() : null,
                finished,
                failedCuts,
                base(report));
    }

    private Run.Base base(JobReport report) {
        if (base == null) {
            return Run.Base.NONE;
        }
        Map<Integer, String> maps = new TreeMap<>();
        report.ranks()
                .forEach(rank -> base.map(rank.claim().rank())
                        .ifPresent(map -> maps.put(rank.claim().rank(), map)));
        return new Run.Base(base.sequence(), maps);
    }

    private RestorePlan plan(Incarnation run, JobReport report) {
        if (run.impossible != null) {
            return run.impossible;
        } else if (Objects.equals(run.parent, Incarnation.NO_PARENT)) {
            return new RestorePlan.Fresh();
        }
        // The ranks of a failed incarnation wait for the next instead of restoring.
        Epoch parent = run.parent == null || run.end != null || run.started ? null : job.epochs.get(run.parent);
        if (parent == null || !parent.isCheckpoint()) {
            return new RestorePlan.Undecided();
        }
        Map<Integer, Source> sources = new TreeMap<>();
        report.ranks().stream()
                .filter(rank -> run.isSeated(rank) && rank.claim().rank() < parent.identity.ranks())
                .forEach(rank -> sources.put(
                        rank.claim().rank(), turn.source(parent, rank.claim().rank())));
        return new RestorePlan.From(
                parent.number,
                parent.identity.ranks(),
                sources,
                run.restored != null,
                List.copyOf(run.rejected.values()));
    }

    private Fate fate(CutId cut, JobReport report) {
        Epoch epoch = job.epoch(cut);
        if (epoch == null) {
            return new Fate(cut, 0, EpochState.FAILED, "its incarnation had ended", null, false, null, null);
        }
        Map<Integer, Map<Integer, Long>> owed = epoch.owed;
        if (owed == null) {
            return fates.computeIfAbsent(cut, _ -> {
                Label label = epoch.isCheckpoint() ? epoch.checkpoint().label() : null;
                return new Fate(
                        cut,
                        epoch.number,
                        epoch.state,
                        epoch.cause,
                        epoch.blocked(),
                        retaining.staysInMemory(turn, epoch),
                        label,
                        null);
            });
        }
        Map<Integer, Map<Integer, Long>> seal = new TreeMap<>();
        report.captures().forEach(capture -> seal.compute(capture.rank(), (rank, _) -> owed.get(rank)));
        return new Fate(cut, epoch.number, epoch.state, null, null, true, null, seal);
    }
}
