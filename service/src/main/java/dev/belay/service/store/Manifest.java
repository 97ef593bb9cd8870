package dev.belay.service.store;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.Envelope;
import java.util.List;

/**
 * Written last: an epoch is durable exactly when its manifest is in the store.
 *
 * @param maps by rank, the key of the {@link PackMap} that locates its image
 * @param packs every pack that those maps point into
 */
public record Manifest(Checkpoint checkpoint, List<String> maps, List<String> packs) {
    static final Envelope FORMAT = new Envelope("manifest", 1);

    public Manifest {
        if (maps.size() != checkpoint.images().size()) {
            throw new IllegalArgumentException(
                    maps.size() + " maps for " + checkpoint.images().size() + " images");
        }
    }

    public static Manifest of(Checkpoint checkpoint, List<Stored> byRank) {
        return new Manifest(
                checkpoint,
                byRank.stream().map(Stored::map).toList(),
                byRank.stream()
                        .flatMap(stored -> stored.packs().stream())
                        .distinct()
                        .toList());
    }
}
