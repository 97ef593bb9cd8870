package dev.belay.service.store;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.Envelope;
import java.util.List;

/**
 * Written last: an epoch is durable exactly when its manifest is in the store.
 *
 * @param revision from 1. A repair writes the next, which replaces this one.
 * @param maps by rank, the key of the {@link PackMap} that locates its image
 * @param packs every pack that those maps point into
 */
public record Manifest(Checkpoint checkpoint, int revision, List<String> maps, List<String> packs) {
    static final Envelope FORMAT = new Envelope("manifest", 1);

    public Manifest {
        maps = List.copyOf(maps);
        packs = List.copyOf(packs);
        if (maps.size() != checkpoint.images().size()) {
            throw new IllegalArgumentException(
                    maps.size() + " maps for " + checkpoint.images().size() + " images");
        }
    }

    public static Manifest of(Checkpoint checkpoint, List<Stored> byRank) {
        return new Manifest(
                checkpoint,
                1,
                byRank.stream().map(Stored::map).toList(),
                byRank.stream().distinct().flatMap(Stored::packs).distinct().toList());
    }

    Shelved under(String key) {
        return new Shelved(key, revision, maps, packs);
    }
}
