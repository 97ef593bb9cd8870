package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.ViewPlan;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that the coordinator knows of one job. */
final class Job {
    /** What the catalog keeps of it, beside its incarnation and epochs. */
    record Row(
            Settings settings,
            long lastEpoch,
            long lastSequence,
            int lastIncarnation,
            List<Long> lineage,
            @Nullable Long resumeFrom,
            boolean deleting) {
        static final Row NEW = new Row(Settings.DEFAULTS, 0, 0, 0, List.of(), null, false);
    }

    /** An incarnation that has ended, until each of its nodes has said what it had captured by then. */
    record Closing(Incarnation incarnation, Map<String, Long> probes) {}

    final String name;
    final NavigableMap<Long, Epoch> epochs = new TreeMap<>();

    /** By node, of the nodes that are up. */
    final Map<String, JobReport> reports = new TreeMap<>();

    final Claims claims = new Claims();
    final ShelfState shelf = new ShelfState();

    /** The answers to the views that are reported, by id. */
    final Map<Long, ViewPlan> views = new HashMap<>();

    /** By node, as {@link JobReport#damage}. */
    final Map<String, Long> damageSeen = new HashMap<>();

    /** By the id of an agent's request, or of a node's drain: the epoch that serves it. */
    final Map<Long, Epoch> requests = new HashMap<>();

    /** To the errands that are reported, by id. */
    final Map<Long, Errand.Answer> answers = new HashMap<>();

    /** The drains that have tried a migration, by id. */
    final Set<Long> drainsTried = new HashSet<>();

    /** The latest, over or not. */
    @Nullable
    Migration migration;

    /** The latest, done or not. */
    @Nullable
    Audit audit;

    boolean auditWanted;

    Settings settings;

    /** The epochs that a restart may use, newest first. All others are abandoned. */
    List<Long> lineage;

    /** The epoch that an operator has picked for the next incarnation. */
    @Nullable
    Long resumeFrom;

    boolean deleting;

    /** False for a name that only agents' reports have brought up. It is neither listed nor stored. */
    boolean exists;

    /** The newest incarnation, live or not. */
    @Nullable
    Incarnation run;

    @Nullable
    Closing closing;

    /** When the job last had a live incarnation, by {@link System#nanoTime}. */
    long activeAt = System.nanoTime();

    private final Map<CutId, Epoch> byCut = new HashMap<>();
    private long lastEpoch;
    private long lastSequence;
    private int lastIncarnation;

    Job(String name, Row row, boolean exists) {
        this.name = name;
        this.exists = exists;
        this.settings = row.settings;
        this.lastEpoch = row.lastEpoch;
        this.lastSequence = row.lastSequence;
        this.lastIncarnation = row.lastIncarnation;
        this.lineage = row.lineage;
        this.resumeFrom = row.resumeFrom;
        this.deleting = row.deleting;
    }

    Row row() {
        return new Row(settings, lastEpoch, lastSequence, lastIncarnation, lineage, resumeFrom, deleting);
    }

    @Nullable
    Incarnation liveRun() {
        return run != null && run.end == null ? run : null;
    }

    /** The migration that is under way. */
    @Nullable
    Migration moving() {
        return migration == null || migration.isOver() ? null : migration;
    }

    /** The processes that wait to take over from a rank. */
    Stream<Turn.At<RankReport>> spares() {
        return reports.entrySet().stream()
                .flatMap(node -> node.getValue().ranks().stream()
                        .filter(rank -> rank.waitsAsSpare() && !claims.refused.containsKey(rank.session()))
                        .filter(rank ->
                                migration == null || migration.verdict(rank).isEmpty())
                        .map(rank -> new Turn.At<>(node.getKey(), rank)));
    }

    long nextEpochNumber() {
        return ++lastEpoch;
    }

    int nextIncarnationNumber() {
        return ++lastIncarnation;
    }

    long lastSequence() {
        return lastSequence;
    }

    /** Numbers that were found outside the catalog must not be given out again. */
    void skipPast(long epoch, int incarnation) {
        lastEpoch = Math.max(lastEpoch, epoch);
        lastIncarnation = Math.max(lastIncarnation, incarnation);
    }

    Epoch add(Epoch epoch) {
        epochs.put(epoch.number, epoch);
        byCut.put(epoch.cut, epoch);
        return epoch;
    }

    void remove(Epoch epoch) {
        epochs.remove(epoch.number);
        byCut.remove(epoch.cut);
    }

    @Nullable
    Epoch epoch(CutId cut) {
        return byCut.get(cut);
    }

    List<Epoch> epochs(Predicate<Epoch> filter) {
        return epochs.values().stream().filter(filter).toList();
    }

    /** Makes a checkpoint the one that the job continues from. */
    void continueFrom(Epoch epoch) {
        lastSequence = Math.max(lastSequence, epoch.checkpoint().label().sequence());
        lineage = ancestry(epoch).stream().map(ancestor -> ancestor.number).toList();
    }

    /** This epoch and those of its ancestors that are still kept, newest first. */
    List<Epoch> ancestry(Epoch epoch) {
        return kept(Stream.concat(Stream.of(epoch.number), epoch.checkpoint().label().ancestors().stream()));
    }

    List<Epoch> lineageEpochs() {
        return kept(lineage.stream());
    }

    Optional<Epoch> newest(EpochState level) {
        return lineageEpochs().stream()
                .filter(epoch -> epoch.state.hasReached(level) && epoch.isUsable())
                .findFirst();
    }

    /** Since when the run's work is in no checkpoint of this level. */
    Instant savedAt(Incarnation live, EpochState level) {
        return newest(level)
                .map(epoch -> epoch.checkpoint().label().takenAt())
                .filter(live.identity.startedAt()::isBefore)
                .orElse(live.identity.startedAt());
    }

    List<Epoch> newestFirst() {
        return epochs(Epoch::isCheckpoint).stream()
                .sorted(Comparator.comparingLong(Epoch::sequence).reversed())
                .toList();
    }

    /** The checkpoints in the order in which a restart would want them: the lineage, then the abandoned. */
    List<Epoch> byPreference() {
        return Stream.concat(lineageEpochs().stream(), newestFirst().stream())
                .distinct()
                .toList();
    }

    /** The epoch whose chunks the next to be stored is likeliest to share. */
    Optional<Epoch> base() {
        return byPreference().stream()
                .filter(epoch -> epoch.shelved != null && epoch.isUsable())
                .findFirst();
    }

    /** Whether a restore, a view or an audit needs the epoch, or is about to. */
    boolean isRead(Epoch epoch) {
        Incarnation live = liveRun();
        Long restoring = live == null || live.started ? null : live.parent;
        return Objects.equals(resumeFrom, epoch.number)
                || Objects.equals(restoring, epoch.number)
                || views.values().stream()
                        .anyMatch(plan -> plan instanceof ViewPlan.Open open && open.epoch() == epoch.number)
                || check().filter(check -> check.epoch == epoch).isPresent();
    }

    /** The part of an audit that is under way. */
    Optional<Audit.Check> check() {
        return Optional.ofNullable(audit).flatMap(Audit::current);
    }

    Stream<JobReport.Writer> writers() {
        return reports.values().stream().flatMap(report -> report.writers().stream());
    }

    /** The files in the store that its epochs need. */
    Set<String> files() {
        return epochs(epoch -> !epoch.state.isGone() || epoch.copies.publishing).stream()
                .flatMap(epoch -> Stream.concat(epoch.files(), epoch.copies.files()))
                .collect(Collectors.toSet());
    }

    private List<Epoch> kept(Stream<Long> numbers) {
        return numbers.map(epochs::get)
                .filter(epoch -> epoch != null
                        && epoch.isCheckpoint()
                        && !epoch.has(Epoch.Mark.DELETED)
                        && !epoch.has(Epoch.Mark.ABANDONED))
                .toList();
    }
}
