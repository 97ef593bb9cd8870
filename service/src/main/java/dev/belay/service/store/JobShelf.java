package dev.belay.service.store;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.service.checkpoint.Origin;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** One job's manifests and record in the store, and the collection of what is no longer needed. */
public record JobShelf(Store store, String job) {
    /** A durable epoch. */
    public record Entry(Checkpoint checkpoint, Shelved files) {}

    /** A manifest that cannot be read. Its key says what it was of. */
    public record Damage(CutId cut, long epoch, String how) {}

    /**
     * All that the store says of the job.
     *
     * @param entries in the order of capture, each by its newest manifest
     * @param damaged of the epochs that have no manifest left that is whole
     */
    public record Contents(List<Entry> entries, List<Damage> damaged, Optional<JobRecord> record) {
        /** The epoch that the job continues from. */
        public Optional<Entry> head() {
            Optional<Entry> newest = entries.reversed().stream().findFirst();
            JobRecord.Rewind rewind = record.map(JobRecord::rewind).orElse(null);
            return rewind == null
                            || newest.filter(entry -> entry.checkpoint.label().sequence() > rewind.sequence())
                                    .isPresent()
                    ? newest
                    : entries.stream()
                            .filter(entry -> entry.checkpoint.label().cut().equals(rewind.head()))
                            .findFirst();
        }
    }

    /**
     * What a collection must leave.
     *
     * @param files those of the retained epochs, and those that a write under way may refer to
     * @param open what may still be written for
     */
    public record Needs(Set<String> files, Predicate<Origin> open) {}

    public static List<String> jobs(Store store) throws IOException {
        return store.list(Keys.JOBS).stream()
                .map(key -> key.substring(Keys.JOBS.length()))
                .toList();
    }

    public Shelved publish(Manifest manifest, long term) throws IOException {
        String key = Keys.newManifest(job, manifest.checkpoint().label(), term);
        store.put(key, Manifest.FORMAT.sealJson(manifest));
        return manifest.under(key);
    }

    public boolean hasWholeManifest(Shelved files) throws IOException {
        try {
            return manifest(files.manifest()).under(files.manifest()).equals(files);
        } catch (Envelope.DamagedException | NoSuchFileException e) {
            return false;
        }
    }

    /** Replaces the job's record. */
    public void write(JobRecord record, long term) throws IOException {
        List<String> earlier = store.list(Keys.records(job));
        long last =
                earlier.stream().flatMap(key -> Keys.recordNumber(key).stream()).reduce(0L, Math::max);
        store.put(Keys.newRecord(job, last + 1, term), JobRecord.FORMAT.sealJson(record));
        store.delete(earlier);
    }

    public Contents read() throws IOException {
        Map<CutId, Entry> entries = new HashMap<>();
        Map<CutId, Damage> damaged = new HashMap<>();
        for (String key : store.list(Keys.manifests(job))) {
            Optional<Long> epoch = Keys.epochOf(key);
            if (epoch.isPresent() && Keys.originOf(key).orElse(null) instanceof CutId cut) {
                try {
                    Manifest manifest = manifest(key);
                    entries.merge(
                            manifest.checkpoint().label().cut(),
                            new Entry(manifest.checkpoint(), manifest.under(key)),
                            (one, other) -> one.files.revision() >= other.files.revision() ? one : other);
                } catch (Envelope.DamagedException e) {
                    damaged.put(cut, new Damage(cut, epoch.get(), String.valueOf(e.getMessage())));
                } catch (NoSuchFileException e) {
                    // It has been collected since the listing.
                }
            }
        }
        damaged.keySet().removeAll(entries.keySet());
        return new Contents(
                entries.values().stream()
                        .sorted(Comparator.comparingLong(
                                entry -> entry.checkpoint.label().sequence()))
                        .toList(),
                damaged.values().stream()
                        .sorted(Comparator.comparingLong(Damage::epoch))
                        .toList(),
                record());
    }

    /**
     * Deletes the files that are not needed, manifests first, so that a crash at any point leaves every remaining
     * manifest whole.
     *
     * @param judge is asked after the listing, so it knows of every write that has a file there
     */
    public void collect(Supplier<Needs> judge) throws IOException {
        List<String> manifests = store.list(Keys.manifests(job));
        List<String> packs = store.list(Keys.packs(job));
        Needs needs = judge.get();
        store.delete(needless(manifests, needs));
        store.delete(needless(packs, needs));
    }

    /**
     * Manifests go first, so that a crash leaves none that points at deleted packs.
     *
     * @param fence runs between each listing and its deletion
     */
    public void erase(Runnable fence) throws IOException {
        List<String> manifests = store.list(Keys.manifests(job));
        fence.run();
        store.delete(manifests);
        store.deleteAll(Keys.job(job), fence);
    }

    private Manifest manifest(String key) throws IOException {
        return Manifest.FORMAT.openJson(store.get(key), Manifest.class);
    }

    private Optional<JobRecord> record() throws IOException {
        for (String key : store.list(Keys.records(job)).reversed()) {
            try {
                if (Keys.recordNumber(key).isPresent()) {
                    return Optional.of(JobRecord.FORMAT.openJson(store.get(key), JobRecord.class));
                }
            } catch (Envelope.DamagedException | NoSuchFileException e) {
                // Then there is none. A coordinator writes it again from its catalog.
            }
        }
        return Optional.empty();
    }

    private static List<String> needless(List<String> keys, Needs needs) {
        return keys.stream()
                .filter(key -> !needs.files.contains(key))
                .filter(key -> Keys.originOf(key).filter(needs.open.negate()).isPresent())
                .toList();
    }
}
