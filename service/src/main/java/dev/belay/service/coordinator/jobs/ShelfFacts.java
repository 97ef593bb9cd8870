package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Round;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Task;
import dev.belay.service.store.JobRecord;
import dev.belay.service.store.JobShelf;
import dev.belay.service.store.Shelved;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Brings a job and its part of the store into agreement: what each must learn from the other. */
record ShelfFacts(Lifecycle lifecycle) {
    /** Manifests are the truth about what is durable, whatever the catalog had come to know. */
    void learn(Job job, JobShelf.Contents contents) {
        boolean forgotten = !job.shelf.known && job.lastSequence() == 0 && job.settings.equals(Settings.DEFAULTS);
        Set<String> manifests = new HashSet<>();
        for (JobShelf.Entry entry : contents.entries()) {
            manifests.add(entry.files().manifest());
            Epoch epoch = job.epoch(entry.checkpoint().label().cut());
            if (epoch == null) {
                Recovery.adopt(job, entry.checkpoint(), EpochState.DURABLE).shelved = entry.files();
            } else if (epoch.isCheckpoint()
                    && (epoch.shelved == null
                            || epoch.shelved.revision() < entry.files().revision())) {
                shelve(job, epoch, entry.files());
            }
        }
        job.shelf.damaged = contents.damaged().stream()
                .filter(damage -> job.epoch(damage.cut()) == null)
                .toList();
        job.shelf.damaged.forEach(damage -> job.skipPast(damage.epoch(), 0));
        job.auditWanted |= job.epochs.values().stream()
                .anyMatch(epoch ->
                        epoch.shelved != null && epoch.isUsable() && !manifests.contains(epoch.shelved.manifest()));
        if (forgotten) {
            contents.record()
                    .ifPresentOrElse(
                            record -> follow(job, record, contents),
                            // Its settings may have gone with the catalog, and the default must not cost it
                            // checkpoints.
                            () -> job.settings = job.settings.keepingAtLeast(
                                    contents.entries().size()));
        }
        job.shelf.record = contents.record().orElse(JobRecord.NOTHING);
        job.shelf.untidy |= !job.shelf.known;
        job.shelf.known = true;
        job.shelf.failure = null;
    }

    /** The epoch's manifest is in the store: its first, or that of a repair. */
    void shelve(Job job, Epoch epoch, Shelved files) {
        // Readers may still be following the maps that it had.
        epoch.files().forEach(epoch.copies.borrowed::add);
        epoch.shelved = files;
        epoch.unsaved = true;
        job.shelf.untidy = true;
        if (epoch.state != EpochState.DURABLE) {
            epoch.cause = epoch.has(Epoch.Mark.DAMAGED) ? epoch.cause : null;
            epoch.copies.stored.clear();
            epoch.copies.borrowed.clear();
            epoch.copies.assignments.removeIf(assignment -> assignment.kind() == Task.Kind.FLUSH);
            lifecycle.advance(job, epoch, EpochState.DURABLE);
        }
    }

    /** What the store should say of the job, beyond its manifests. */
    static JobRecord record(Job job) {
        Optional<Epoch> head = job.lineageEpochs().stream()
                .filter(epoch -> epoch.shelved != null)
                .findFirst();
        return new JobRecord(
                job.settings.changed(),
                job.epochs(epoch -> epoch.has(Epoch.Mark.PINNED)).stream()
                        .map(epoch -> epoch.cut)
                        .collect(Collectors.toSet()),
                Optional.ofNullable(job.resumeFrom)
                        .map(job.epochs::get)
                        .map(epoch -> epoch.cut)
                        .orElse(null),
                job.newestFirst().stream()
                        .filter(epoch -> epoch.shelved != null)
                        .findFirst()
                        .filter(newest -> newest != head.orElse(null))
                        .map(newest -> new JobRecord.Rewind(
                                newest.sequence(), head.map(epoch -> epoch.cut).orElse(null)))
                        .orElse(null));
    }

    /** What a collection must leave, as of now. */
    static JobShelf.Needs needs(Job job) {
        if (!job.epochs(epoch -> epoch.state.isGone() && epoch.unsaved).isEmpty()) {
            // The catalog still lists it.
            return new JobShelf.Needs(Set.of(), _ -> true);
        }
        Set<CutId> open = new HashSet<>();
        job.epochs(epoch -> epoch.copies.publishing || (epoch.isCheckpoint() && epoch.state != EpochState.DURABLE))
                .forEach(epoch -> open.add(epoch.cut));
        job.check().ifPresent(check -> open.add(check.epoch.cut));
        List<Round> rounds = job.writers().map(JobReport.Writer::round).toList();
        Set<Long> capturing = new HashSet<>();
        Stream.ofNullable(job.liveRun()).forEach(run -> capturing.add(run.id()));
        Stream.ofNullable(job.closing)
                .forEach(closing -> capturing.add(closing.incarnation().id()));
        return new JobShelf.Needs(job.files(), origin -> switch (origin) {
            case CutId cut -> open.contains(cut);
            // A rank of which no round is known may be writing any.
            case Round round ->
                rounds.stream()
                        .filter(round::hasRankOf)
                        .map(its -> its.number() <= round.number())
                        .reduce(Boolean::logicalOr)
                        .orElse(capturing.contains(round.incarnation()));
        });
    }

    private static void follow(Job job, JobRecord record, JobShelf.Contents contents) {
        job.exists = true;
        job.settings = Settings.of(record.settings());
        record.pinned().stream()
                .map(job::epoch)
                .filter(Objects::nonNull)
                .forEach(epoch -> epoch.mark(Epoch.Mark.PINNED, true));
        job.resumeFrom = Optional.ofNullable(record.resumeFrom())
                .map(job::epoch)
                .map(epoch -> epoch.number)
                .orElse(null);
        contents.head()
                .map(head -> job.epoch(head.checkpoint().label().cut()))
                .ifPresentOrElse(job::continueFrom, () -> job.lineage = List.of());
    }
}
