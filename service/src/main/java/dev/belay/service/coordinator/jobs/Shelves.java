package dev.belay.service.coordinator.jobs;

import dev.belay.service.coordinator.Loop;
import dev.belay.service.store.JobRecord;
import dev.belay.service.store.JobShelf;
import dev.belay.service.store.Manifest;
import dev.belay.service.store.Shelved;
import dev.belay.service.store.Store;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The coordinator's work on the store, all of it off the loop: reading manifests, writing them, and collecting. */
record Shelves(Loop loop, Store store, long term, ShelfFacts facts, Consumer<Job> onChange) {
    private static final Duration RETRY = Duration.ofSeconds(10);
    private static final Duration FIRST_FLUSH_RETRY = Duration.ofMillis(250);
    private static final Logger LOG = LoggerFactory.getLogger(Shelves.class);

    private interface ShelfWork<T> {
        T run(JobShelf shelf) throws IOException;
    }

    private record Republished(Shelved files, boolean wasDamaged) {}

    /** Starts what is due. Comes after the catalog is written, so that nothing is deleted that it still lists. */
    void tend(Turn turn) {
        Job job = turn.job;
        ShelfState shelf = job.shelf;
        Incarnation run = job.liveRun();
        boolean asked = run != null
                && run.parent == null
                && shelf.readFor != run.id()
                && (job.lineage.isEmpty() || !shelf.known);
        if (!job.exists || shelf.busy) {
            return;
        }
        if (job.deleting) {
            if (turn.isDue(shelf.retryAt)) {
                erase(job);
            }
        } else if (asked || (!shelf.known && turn.isDue(shelf.retryAt))) {
            read(job, run == null ? 0 : run.id());
        } else if (shelf.known) {
            JobRecord record = ShelfFacts.record(job);
            boolean collecting = shelf.untidy && mayCollect(job);
            if ((collecting || !record.equals(shelf.record)) && turn.isDue(shelf.retryAt)) {
                tidy(job, collecting, record);
            }
        }
    }

    void publish(Job job, Epoch epoch) {
        Manifest manifest = Manifest.of(epoch.checkpoint(), List.copyOf(new TreeMap<>(epoch.copies.stored).values()));
        epoch.copies.publishing = true;
        work(
                job,
                () -> epoch.copies.publishing = false,
                shelf -> shelf.publish(manifest, term),
                files -> published(job, epoch, files),
                cause -> flushFailed(job, epoch, "cannot write the manifest: " + cause));
    }

    /**
     * Gives a durable epoch a new manifest if its files are now these and were others, or if its own is damaged.
     *
     * @param onEnd hears whether it was damaged, and why it could not be done
     */
    void republish(
            Job job, Epoch epoch, List<String> maps, List<String> packs, BiConsumer<Boolean, @Nullable String> onEnd) {
        Shelved old = Objects.requireNonNull(epoch.shelved);
        Manifest next = new Manifest(epoch.checkpoint(), old.revision() + 1, List.copyOf(maps), packs);
        epoch.copies.publishing = true;
        work(
                job,
                () -> epoch.copies.publishing = false,
                shelf -> {
                    boolean whole = shelf.hasWholeManifest(old);
                    return new Republished(
                            whole && old.maps().equals(next.maps()) ? old : shelf.publish(next, term), !whole);
                },
                result -> {
                    if (!result.files.equals(old)) {
                        published(job, epoch, result.files);
                    }
                    onEnd.accept(result.wasDamaged, null);
                },
                cause -> onEnd.accept(false, cause));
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

    private void published(Job job, Epoch epoch, Shelved files) {
        job.shelf.untidy = true;
        if (epoch.isCheckpoint()) {
            facts.shelve(job, epoch, files);
        }
    }

    private void read(Job job, long incarnation) {
        ShelfState state = job.shelf;
        state.busy = true;
        Runnable done = () -> {
            state.busy = false;
            state.readFor = incarnation;
        };
        work(job, done, JobShelf::read, contents -> facts.learn(job, contents), cause -> retryLater(state, cause));
    }

    /** A manifest that cannot be read may be all there is to show that the job went further than the others say. */
    private static boolean mayCollect(Job job) {
        long newest = job.epochs(epoch -> epoch.shelved != null).stream()
                .mapToLong(epoch -> epoch.number)
                .max()
                .orElse(0);
        return job.shelf.damageAfter(newest).findAny().isEmpty();
    }

    /** The collection comes first, since a full disk takes no record. */
    private void tidy(Job job, boolean collecting, JobRecord record) {
        ShelfState state = job.shelf;
        boolean recording = !record.equals(state.record);
        state.untidy &= !collecting;
        state.busy = true;
        work(
                job,
                () -> state.busy = false,
                shelf -> {
                    if (collecting) {
                        shelf.collect(() -> {
                            loop.confirmTenure();
                            return loop.call(() -> ShelfFacts.needs(job));
                        });
                    }
                    if (recording) {
                        shelf.write(record, term);
                    }
                    return record;
                },
                _ -> {
                    state.record = record;
                    state.damaged = collecting ? List.of() : state.damaged;
                },
                cause -> {
                    LOG.warn("Job {}: cannot tidy its part of the store: {}", job.name, cause);
                    state.untidy = true;
                    state.retryAt = System.nanoTime() + RETRY.toNanos();
                });
    }

    private void erase(Job job) {
        ShelfState state = job.shelf;
        state.busy = true;
        work(
                job,
                () -> state.busy = false,
                shelf -> {
                    shelf.erase(loop::confirmTenure);
                    return shelf;
                },
                _ -> job.exists = false,
                cause -> {
                    LOG.warn("Job {}: cannot delete its checkpoints: {}", job.name, cause);
                    retryLater(state, cause);
                });
    }

    private static void retryLater(ShelfState state, String cause) {
        state.failure = cause;
        state.retryAt = System.nanoTime() + RETRY.toNanos();
    }

    private <T> void work(
            Job job, Runnable onEnd, ShelfWork<T> work, Consumer<T> onSuccess, Consumer<String> onFailure) {
        AtomicReference<@Nullable T> result = new AtomicReference<>();
        Loop.SlowWork fenced = () -> {
            loop.confirmTenure();
            result.set(work.run(new JobShelf(store, job.name)));
        };
        loop.offload(fenced, failure -> {
            onEnd.run();
            failure.map(store::explain)
                    .ifPresentOrElse(onFailure, () -> onSuccess.accept(Objects.requireNonNull(result.get())));
            onChange.accept(job);
        });
    }
}
