package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.coordinator.tokens.TokenRegistry;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rule that takes over what agents know and a lost catalog does not: running ranks, and committed epochs. */
final class Recovery {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    private final TokenRegistry tokens;
    private final Duration window;
    private final Set<String> deleted = new HashSet<>();
    private @Nullable Long firstTurnAt;

    Recovery(TokenRegistry tokens, Duration window) {
        this.tokens = tokens;
        this.window = window;
    }

    /** Only for a while after the first turn: later, what the catalog lacks has been deleted on purpose. */
    void apply(Turn turn) {
        firstTurnAt = Objects.requireNonNullElse(firstTurnAt, turn.now);
        if (turn.now - firstTurnAt > window.toNanos() || deleted.contains(turn.job.name)) {
            return;
        } else if (turn.job.deleting) {
            deleted.add(turn.job.name);
            return;
        }
        if (turn.job.run == null) {
            adoptRanks(turn);
        }
        adoptImages(turn.job);
    }

    /** Enters a checkpoint that was made under an earlier catalog. */
    static Epoch adopt(Job job, Checkpoint checkpoint, EpochState state) {
        Label label = checkpoint.label();
        long number = job.epochs.containsKey(label.epoch()) ? job.nextEpochNumber() : label.epoch();
        Epoch.Trigger trigger = label.cut().byRanks() ? Epoch.Trigger.RANK : Epoch.Trigger.REQUEST;
        Epoch epoch = job.add(new Epoch(
                new Epoch.Identity(number, label.cut(), label.incarnation(), label.ranks(), trigger, label.takenAt()),
                state));
        epoch.complete(checkpoint);
        job.skipPast(number, label.incarnation());
        job.exists = true;
        if (label.sequence() > job.lastSequence()) {
            job.continueFrom(epoch);
        }
        LOG.info("Job {}: found epoch {}, which the catalog did not have", job.name, number);
        return epoch;
    }

    private void adoptRanks(Turn turn) {
        List<Turn.At<RankReport>> members = turn.sessions.values().stream()
                .filter(session -> session.report().member() != null
                        && tokens.objection(session.report().claim().tokenHash(), turn.job.name)
                                .isEmpty())
                .sorted(Comparator.comparingInt(session ->
                        -Objects.requireNonNull(session.report().member()).number()))
                .toList();
        if (members.isEmpty()) {
            return;
        }
        RankReport.Claim claim = members.getFirst().report().claim();
        RankReport.Member member =
                Objects.requireNonNull(members.getFirst().report().member());
        Mode mode = claim.free() ? Mode.FREE : turn.job.settings.mode();
        Incarnation run = new Incarnation(new Incarnation.Identity(
                member.incarnation(), member.number(), claim.launch(), claim.ranks(), mode, false, Lifecycle.now()));
        // A rank that no agent reports has a seat all the same, so that whoever claims it ends the incarnation.
        IntStream.range(0, claim.ranks())
                .forEach(rank -> run.seat(new Incarnation.Seat(rank, 0, "unknown", 0, Incarnation.SeatState.RUNNING)));
        for (Turn.At<RankReport> session : members) {
            RankReport rank = session.report();
            if (member.equals(rank.member())) {
                run.seat(new Incarnation.Seat(
                        rank.claim().rank(),
                        rank.session(),
                        session.node(),
                        rank.claim().pid(),
                        Incarnation.SeatState.RUNNING));
                run.parent = rank.started() ? Long.valueOf(Incarnation.NO_PARENT) : run.parent;
                // Epoch numbers name cuts, and these ranks remember theirs.
                turn.job.skipPast(rank.lastCut() == null ? 0 : rank.lastCut().serial(), member.number());
            }
        }
        turn.job.run = run;
        turn.job.exists = true;
    }

    private static void adoptImages(Job job) {
        Map<Label, Map<Integer, ImageRef>> found = new TreeMap<>(Comparator.comparingLong(Label::sequence));
        for (JobReport report : job.reports.values()) {
            for (JobReport.Held held : report.held()) {
                if (held.label() != null
                        && job.epoch(held.cut()) == null
                        && held.label().sequence() > job.lastSequence()) {
                    found.computeIfAbsent(held.label(), _ -> new TreeMap<>()).putAll(held.images());
                }
            }
        }
        found.forEach((label, images) -> {
            if (images.size() == label.ranks()) {
                adopt(job, new Checkpoint(label, List.copyOf(images.values())), EpochState.REPLICATING);
            }
        });
    }
}
