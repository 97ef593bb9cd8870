package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Tier;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.store.JobShelf;
import dev.belay.service.store.Manifest;
import dev.belay.service.store.Store;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The coordinator's work on the store, all of it off the loop: reading manifests, writing them, and collecting. */
record Shelves(Loop loop, Store store, long term, Lifecycle lifecycle, Consumer<Job> onChange) {
    private static final Duration RETRY = Duration.ofSeconds(10);
    private static final Duration FIRST_FLUSH_RETRY = Duration.ofMillis(250);
    private static final Logger LOG = LoggerFactory.getLogger(Shelves.class);

    /** Starts what is due. Comes after the catalog is written, so that nothing is deleted that it still lists. */
    void tend(Turn turn) {
        Job job = turn.job;
        ShelfState shelf = job.shelf;
        Incarnation run = job.liveRun();
        boolean asked = run != null
                && run.parent == null
                && shelf.readFor != run.id()
                && (job.lineage.isEmpty() || !shelf.known);
        if (!job.exists || shelf.reading || shelf.collecting) {
            return;
        }
        if (job.deleting) {
            if (turn.isDue(shelf.retryAt)) {
                erase(job);
            }
        } else if (asked || (!shelf.known && turn.isDue(shelf.retryAt))) {
            read(job, run == null ? 0 : run.id());
        } else if (shelf.known && shelf.untidy && turn.isDue(shelf.retryAt)) {
            collect(job);
        }
    }

    void publish(Job job, Epoch epoch) {
        Copies copies = epoch.copies;
        List<Stored> byRank = List.copyOf(new TreeMap<>(copies.stored).values());
        Manifest manifest = Manifest.of(epoch.checkpoint(), byRank);
        copies.publishing = true;
        work(
                job,
                () -> copies.publishing = false,
                shelf -> shelf.publish(manifest, term),
                () -> {
                    if (epoch.isCheckpoint()) {
                        markDurable(job, epoch, manifest);
                    } else {
                        job.shelf.untidy = true;
                    }
                },
                cause -> flushFailed(job, epoch, "cannot write the manifest: " + cause));
    }

    void flushFailed(Job job, Epoch epoch, String cause) {
        Copies copies = epoch.copies;
        long now = System.nanoTime();
        // The other nodes of the same attempt fail at much the same time, and count as one.
        if (!epoch.isCheckpoint() || copies.storeRetryAt - now > 0) {
            return;
        }
        if (!cause.equals(epoch.cause)) {
            LOG.warn("Job {}: epoch {} is not durable yet: {}", job.name, epoch.number, cause);
        }
        epoch.cause = cause;
        copies.storeRetryAt =
                now + Math.min(RETRY.toNanos(), FIRST_FLUSH_RETRY.toNanos() << Math.min(copies.storeFailures++, 10));
    }

    private void markDurable(Job job, Epoch epoch, Manifest manifest) {
        epoch.maps = manifest.maps();
        epoch.cause = null;
        epoch.copies.stored.clear();
        epoch.copies.assignments.removeIf(assignment -> assignment.to() == Tier.STORE);
        lifecycle.advance(job, epoch, EpochState.DURABLE);
    }

    private void read(Job job, long incarnation) {
        ShelfState state = job.shelf;
        state.reading = true;
        AtomicReference<JobShelf.@Nullable Contents> found = new AtomicReference<>();
        Runnable done = () -> {
            state.reading = false;
            state.readFor = incarnation;
        };
        work(
                job,
                done,
                shelf -> found.set(shelf.read()),
                () -> learn(job, Objects.requireNonNull(found.get())),
                cause -> {
                    state.failure = cause;
                    state.retryAt = System.nanoTime() + RETRY.toNanos();
                });
    }

    /** Manifests are the truth about what is durable, whatever the catalog had come to know. */
    void learn(Job job, JobShelf.Contents contents) {
        boolean forgotten = job.lastSequence() == 0;
        List<Manifest> manifests = new ArrayList<>(contents.manifests().values());
        manifests.sort(Comparator.comparingLong(
                manifest -> manifest.checkpoint().label().sequence()));
        for (Manifest manifest : manifests) {
            Epoch epoch = job.epoch(manifest.checkpoint().label().cut());
            if (epoch == null) {
                Recovery.adopt(job, manifest.checkpoint(), EpochState.DURABLE).maps = manifest.maps();
            } else if (epoch.isCheckpoint() && epoch.state != EpochState.DURABLE) {
                markDurable(job, epoch, manifest);
            }
        }
        if (forgotten && job.settings.equals(Settings.DEFAULTS)) {
            // Its settings went with the catalog, and the default must not cost it checkpoints.
            job.settings = job.settings.keepingAtLeast(manifests.size());
        }
        job.shelf.untidy |= !job.shelf.known;
        job.shelf.known = true;
        job.shelf.failure = null;
        job.shelf.damaged = contents.damaged();
    }

    private void collect(Job job) {
        ShelfState state = job.shelf;
        state.untidy = false;
        // A damaged manifest may be all there is to show that the job ever saved.
        if (state.damaged.isEmpty() || job.newest(EpochState.DURABLE).isPresent()) {
            state.collecting = true;
            work(
                    job,
                    () -> state.collecting = false,
                    shelf -> shelf.collect(() -> loop.call(() -> wantedCuts(job))),
                    () -> {},
                    cause -> {
                        LOG.warn("Job {}: cannot delete what it no longer needs: {}", job.name, cause);
                        state.untidy = true;
                        state.retryAt = System.nanoTime() + RETRY.toNanos();
                    });
        }
    }

    /** Ranks may be writing for a cut that the coordinator has not yet heard of. */
    private static Predicate<CutId> wantedCuts(Job job) {
        Map<CutId, Boolean> known = new HashMap<>();
        job.epochs.values().forEach(epoch -> known.put(epoch.cut, !epoch.state.isGone() || epoch.unsaved));
        Set<Long> capturing = new HashSet<>();
        Optional.ofNullable(job.liveRun()).ifPresent(run -> capturing.add(run.id()));
        Optional.ofNullable(job.closing)
                .ifPresent(closing -> capturing.add(closing.incarnation().id()));
        return cut -> known.getOrDefault(cut, capturing.contains(cut.incarnation()));
    }

    private void erase(Job job) {
        ShelfState state = job.shelf;
        state.collecting = true;
        work(job, () -> state.collecting = false, JobShelf::erase, () -> job.exists = false, cause -> {
            LOG.warn("Job {}: cannot delete its checkpoints: {}", job.name, cause);
            state.failure = cause;
            state.retryAt = System.nanoTime() + RETRY.toNanos();
        });
    }

    private interface ShelfWork {
        void run(JobShelf shelf) throws IOException;
    }

    private void work(Job job, Runnable onEnd, ShelfWork work, Runnable onSuccess, Consumer<String> onFailure) {
        loop.offload(() -> work.run(new JobShelf(store, job.name)), failure -> {
            onEnd.run();
            failure.map(store::explain).ifPresentOrElse(onFailure, onSuccess);
            onChange.accept(job);
        });
    }
}
