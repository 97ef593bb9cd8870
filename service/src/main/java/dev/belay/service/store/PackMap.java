package dev.belay.service.store;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.service.checkpoint.Fields;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Where in the store the chunks of some images are. Chunks of zeros are nowhere. */
public record PackMap(Map<ChunkRef, Location> locations) {
    private static final Envelope FORMAT = new Envelope("map", 1);

    /** A map that is missing counts as damaged. */
    public static PackMap load(Store store, String key) throws IOException {
        try {
            return decode(store.get(key));
        } catch (NoSuchFileException e) {
            throw new Envelope.DamagedException(key + " is missing");
        }
    }

    /** The locations in all these maps, but for the damaged ones, of which the caller is told. */
    public static PackMap merge(Store store, Collection<String> keys, Runnable onDamage) throws IOException {
        Map<ChunkRef, Location> locations = new HashMap<>();
        for (String key : new LinkedHashSet<>(keys)) {
            try {
                load(store, key).locations.forEach(locations::putIfAbsent);
            } catch (Envelope.DamagedException e) {
                onDamage.run();
            }
        }
        return new PackMap(locations);
    }

    public List<Pack> packs() {
        return locations.values().stream().map(Location::pack).distinct().toList();
    }

    static PackMap decode(byte[] sealed) throws IOException {
        return FORMAT.open(sealed, in -> {
            List<Pack> packs = Fields.list(in, _ -> new Pack(Fields.text(in), in.getLong(), Fields.text(in)));
            Map<ChunkRef, Location> locations = new HashMap<>();
            Fields.list(in, _ -> entry(in, packs)).forEach(entry -> locations.put(entry.getKey(), entry.getValue()));
            return new PackMap(locations);
        });
    }

    byte[] encode() {
        Map<Pack, Integer> numbers = new HashMap<>();
        List<Pack> packs = packs();
        Fields out = new Fields();
        out.room(4).putInt(packs.size());
        for (Pack pack : packs) {
            numbers.put(pack, numbers.size());
            out.text(pack.key());
            out.room(8).putLong(pack.bytes());
            out.text(pack.stamp());
        }
        out.room(4).putInt(locations.size());
        locations.forEach((chunk, location) -> {
            chunk.writeTo(out.room(ChunkRef.ENCODED_BYTES));
            out.room(16)
                    .putInt(Objects.requireNonNull(numbers.get(location.pack())))
                    .putLong(location.offset())
                    .putInt(location.bytes());
        });
        return FORMAT.seal(out.toArray());
    }

    private static Map.Entry<ChunkRef, Location> entry(ByteBuffer in, List<Pack> packs) {
        ChunkRef chunk = ChunkRef.readFrom(in);
        Location location = new Location(packs.get(in.getInt()), in.getLong(), in.getInt());
        if (location.offset() < 0 || location.bytes() <= 0 || location.bytes() > chunk.length()) {
            throw new IllegalArgumentException("a chunk cannot be at " + location);
        }
        return Map.entry(chunk, location);
    }
}
