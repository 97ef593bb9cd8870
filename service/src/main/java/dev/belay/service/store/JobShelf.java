package dev.belay.service.store;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Envelope;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** One job's manifests in the store, and the collection of what none of them needs. */
public record JobShelf(Store store, String job) {
    /** Manifests by key, and why each of the others could not be read. */
    public record Contents(Map<String, Manifest> manifests, Map<String, String> damaged) {}

    public static List<String> jobs(Store store) throws IOException {
        return store.list(Keys.JOBS).stream()
                .map(key -> key.substring(Keys.JOBS.length()))
                .toList();
    }

    public void publish(Manifest manifest, long term) throws IOException {
        store.put(Keys.newManifest(job, manifest.checkpoint().label(), term), Manifest.FORMAT.sealJson(manifest));
    }

    public Contents read() throws IOException {
        Contents contents = new Contents(new TreeMap<>(), new TreeMap<>());
        for (String key : store.list(Keys.manifests(job))) {
            if (key.endsWith(Keys.MANIFEST_SUFFIX)) {
                try {
                    contents.manifests.put(key, Manifest.FORMAT.openJson(store.get(key), Manifest.class));
                } catch (Envelope.DamagedException e) {
                    contents.damaged.put(key, String.valueOf(e.getMessage()));
                }
            }
        }
        return contents;
    }

    /**
     * Deletes the manifests of the cuts that are not wanted, and then what no remaining manifest refers to. A crash
     * at any point leaves every remaining manifest whole.
     *
     * @param judge says which cuts are retained or may still be written. It is asked after the listing, so it knows
     *     every cut that has a file there.
     */
    public void collect(Supplier<Predicate<CutId>> judge) throws IOException {
        List<String> manifestKeys = store.list(Keys.manifests(job));
        List<String> packKeys = store.list(Keys.packs(job));
        Predicate<CutId> wanted = judge.get();
        store.delete(unwanted(manifestKeys, wanted));
        Contents remaining = read();
        if (!remaining.damaged.isEmpty()) {
            // Nobody can tell which packs a damaged manifest needs. They go once retention has dropped it.
            return;
        }
        Set<String> packs = new HashSet<>(unwanted(packKeys, wanted));
        remaining.manifests.values().forEach(manifest -> manifest.packs().forEach(packs::remove));
        store.delete(packs);
    }

    /** Manifests go first, so that a crash leaves none that points at deleted packs. */
    public void erase() throws IOException {
        store.delete(store.list(Keys.manifests(job)));
        store.deleteAll(Keys.job(job));
    }

    private static List<String> unwanted(List<String> keys, Predicate<CutId> wanted) {
        return keys.stream()
                .filter(key -> Keys.cutOf(key).filter(wanted.negate()).isPresent())
                .toList();
    }
}
