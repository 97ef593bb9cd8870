package dev.belay.service.store;

import dev.belay.service.checkpoint.ChunkRef;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * The chunks of an earlier epoch that a new one may refer to, instead of storing them again. Damage in such a chunk would
 * be in both epochs, so the store must confirm each pack, and a sample of the chunks is read back. Whoever names a base
 * keeps its files from being collected.
 */
public final class Base {
    /** Bounds the packs that one write confirms, and a restore reads from. */
    private static final int MAX_PACKS = 64;

    /** What rots without a trace in a pack's stamp is found within about this many epochs. */
    private static final int READ_BACK_ONE_IN = 32;

    private final Store store;
    private final Runnable onDamage;
    private final Map<ChunkRef, Location> locations;

    /** The packs that are worth referring to, as the maps have them and as they are now. */
    private final Map<Pack, Pack> confirmed = new HashMap<>();

    /**
     * A pack that is mostly dead is not referred to. What lives of it is then written anew, and it goes with the last
     * epoch that has it.
     *
     * @param expected the chunks that the new epoch has; null if that is not known yet, and then those of the base
     */
    public Base(Store store, Collection<String> maps, @Nullable Set<ChunkRef> expected, Runnable onDamage)
            throws IOException {
        this.store = store;
        this.onDamage = onDamage;
        this.locations = PackMap.merge(store, maps, onDamage).locations();
        Map<Pack, Long> live = new HashMap<>();
        locations.forEach((chunk, location) -> {
            if (expected == null || expected.contains(chunk)) {
                live.merge(location.pack(), (long) location.bytes(), Long::sum);
            }
        });
        List<Pack> worthwhile = live.entrySet().stream()
                .filter(pack -> 2 * pack.getValue() >= pack.getKey().bytes())
                .sorted(Map.Entry.<Pack, Long>comparingByValue().reversed())
                .limit(MAX_PACKS
                        + live.values().stream().mapToLong(Long::longValue).sum() / PackWriter.PACK_MAX_BYTES)
                .map(Map.Entry::getKey)
                .toList();
        for (Pack pack : worthwhile) {
            try {
                confirmed.put(pack, new Pack(pack.key(), pack.bytes(), store.stamp(pack.key())));
            } catch (NoSuchFileException e) {
                onDamage.run();
            }
        }
    }

    /** Those of the chunks that can be referred to. None is in a pack in which another was found damaged. */
    public Map<ChunkRef, Location> findAll(Collection<ChunkRef> chunks) throws IOException {
        Map<ChunkRef, Location> found = new LinkedHashMap<>();
        for (ChunkRef chunk : chunks) {
            Optional.ofNullable(find(chunk)).ifPresent(location -> found.put(chunk, location));
        }
        Set<Pack> sound = Set.copyOf(confirmed.values());
        found.values().removeIf(location -> !sound.contains(location.pack()));
        return found;
    }

    /** Where the chunk can be referred to; null if it must be stored. */
    @Nullable
    Location find(ChunkRef chunk) throws IOException {
        Location location = locations.get(chunk);
        Pack now = location == null ? null : confirmed.get(location.pack());
        if (location == null || now == null) {
            return null;
        }
        boolean doubted =
                !now.equals(location.pack()) || ThreadLocalRandom.current().nextInt(READ_BACK_ONE_IN) == 0;
        if (doubted && !location.holds(store, chunk)) {
            confirmed.remove(location.pack());
            onDamage.run();
            return null;
        }
        return new Location(now, location.offset(), location.bytes());
    }
}
