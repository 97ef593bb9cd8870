package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Task.Kind;
import dev.belay.service.cluster.Tier;
import dev.belay.service.coordinator.jobs.Audit.Check;
import dev.belay.service.coordinator.jobs.Audit.Verdict;
import dev.belay.service.coordinator.nodes.Nodes;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The rule that has every copy read and repaired: when an operator asks, and when anyone has come upon damage. */
record Auditing(Nodes nodes, Shelves shelves) {
    private static final Logger LOG = LoggerFactory.getLogger(Auditing.class);

    void apply(Turn turn) {
        Job job = turn.job;
        boolean running = job.check().isPresent();
        job.damageSeen.keySet().retainAll(job.reports.keySet());
        job.reports.forEach((node, report) -> {
            boolean news = !Objects.equals(job.damageSeen.put(node, report.damage()), report.damage());
            // What an audit finds is no reason for the next.
            job.auditWanted |= news && report.damage() != 0 && !running;
        });
        if (!running && job.exists && (job.auditWanted || hasUncheckedUseOfBadPack(job))) {
            job.audit = new Audit(job.newestFirst());
            job.auditWanted = false;
        }
        Audit audit = job.audit;
        if (audit != null) {
            audit.checks.removeIf(check -> check.verdict == Verdict.PENDING && !check.epoch.isCheckpoint());
            audit.current().ifPresent(check -> pursue(turn, audit, check));
        }
    }

    /** A flush that ran beside the last audit may have referred to a pack before that was found damaged. */
    private static boolean hasUncheckedUseOfBadPack(Job job) {
        Audit last = job.audit;
        return last != null
                && !last.badPacks.isEmpty()
                && job.epochs(Epoch::isCheckpoint).stream()
                        .filter(epoch ->
                                last.checks.stream().noneMatch(check -> check.epoch == epoch && !check.maps.isEmpty()))
                        .flatMap(Epoch::files)
                        .anyMatch(last.badPacks::contains);
    }

    private void pursue(Turn turn, Audit audit, Check check) {
        if (!check.begun) {
            begin(turn, audit, check);
        }
        check.assignments.removeIf(assignment -> {
            Optional<JobReport.Done> done = assignment.end(turn, nodes);
            done.ifPresent(its -> record(audit, check, assignment, its));
            return done.isPresent();
        });
        boolean ofStore = !check.maps.isEmpty();
        if (!check.assignments.isEmpty() || (ofStore && check.epoch.copies.publishing)) {
            return;
        }
        if (!ofStore && check.epoch.state == EpochState.DURABLE && check.cause != null) {
            // It has become durable meanwhile, so the nodes did not know of all its tiers.
            audit.checks.set(audit.checks.indexOf(check), new Check(check.epoch));
        } else if (ofStore && check.cause == null) {
            shelves.republish(
                    turn.job, check.epoch, check.maps, List.copyOf(check.packs), (manifestWasDamaged, failure) -> {
                        check.damaged.merge(Tier.STORE, manifestWasDamaged ? 1L : 0L, Long::sum);
                        check.cause = failure;
                        conclude(turn.job, check);
                    });
            return;
        } else {
            conclude(turn.job, check);
        }
        turn.again();
    }

    private void begin(Turn turn, Audit audit, Check check) {
        Epoch epoch = check.epoch;
        check.begun = true;
        for (int copy = 0; ; copy++) {
            int nth = copy;
            List<Assignment> some = Assignment.spread(
                    turn,
                    epoch,
                    Kind.AUDIT_MEMORY,
                    null,
                    rank -> turn.holders(epoch, rank).stream().skip(nth).findFirst());
            if (!check.assignments.addAll(some)) {
                break;
            }
        }
        if (epoch.shelved != null) {
            check.maps.addAll(epoch.shelved.maps());
            List<String> up = nodes.up();
            check.cause = up.isEmpty() ? "no agent is up to read it" : null;
            // The ranks of one map go to one node, which has them in memory if any does.
            Map<String, Optional<String>> byMap = new HashMap<>();
            check.assignments.addAll(Assignment.spread(
                    turn,
                    epoch,
                    Kind.AUDIT_STORE,
                    audit.lastWhole().orElse(null),
                    rank -> byMap.computeIfAbsent(
                            check.maps.get(rank),
                            _ -> Stream.concat(
                                            turn.holders(epoch, rank).stream(),
                                            up.stream().skip(byMap.size() % Math.max(1, up.size())))
                                    .findFirst())));
        }
    }

    private static void record(Audit audit, Check check, Assignment assignment, JobReport.Done done) {
        JobReport.Findings findings = done.findings();
        boolean lost = findings != null && findings.lost();
        if (done.failure() != null && (lost || !check.lost)) {
            check.cause = "node " + assignment.node() + ": " + done.failure();
        }
        if (findings != null) {
            check.lost |= lost;
            check.bytes += findings.bytes();
            check.damaged.merge(
                    assignment.kind() == Kind.AUDIT_STORE ? Tier.STORE : Tier.MEMORY, findings.damaged(), Long::sum);
            check.packs.addAll(findings.packs());
            audit.badPacks.addAll(findings.badPacks());
        }
        Optional.ofNullable(done.stored())
                .ifPresent(stored -> assignment.ranks().forEach(rank -> check.maps.set(rank, stored.map())));
    }

    private static void conclude(Job job, Check check) {
        Epoch epoch = check.epoch;
        boolean mended = check.damaged.values().stream().anyMatch(count -> count > 0);
        check.verdict = check.lost
                ? Verdict.DAMAGED
                : check.cause != null ? Verdict.UNCHECKED : mended ? Verdict.REPAIRED : Verdict.SOUND;
        if (check.verdict != Verdict.UNCHECKED && epoch.isCheckpoint() && epoch.mark(Epoch.Mark.DAMAGED, check.lost)) {
            epoch.cause = check.cause;
        }
        if (check.verdict != Verdict.SOUND) {
            job.shelf.untidy = true;
            LOG.warn(
                    "Job {}: epoch {} is {}; damaged chunks and files: {}{}",
                    job.name,
                    epoch.number,
                    check.verdict.name().toLowerCase(Locale.ROOT),
                    check.damaged,
                    check.cause == null ? "" : "; " + check.cause);
        }
    }
}
