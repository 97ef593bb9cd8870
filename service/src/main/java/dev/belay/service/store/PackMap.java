package dev.belay.service.store;

import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.service.checkpoint.Fields;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Where in the store the chunks of some images are. */
public record PackMap(Map<ChunkRef, Location> locations) {
    private static final Envelope FORMAT = new Envelope("map", 1);

    public record Location(String pack, long offset) {}

    public static PackMap load(Store store, String key) throws IOException {
        return FORMAT.open(store.get(key), in -> {
            List<String> packs = Fields.list(in, Fields::text);
            Map<ChunkRef, Location> locations = new HashMap<>();
            Fields.list(in, _ -> Map.entry(ChunkRef.readFrom(in), new Location(packs.get(in.getInt()), in.getLong())))
                    .forEach(entry -> locations.put(entry.getKey(), entry.getValue()));
            return new PackMap(locations);
        });
    }

    /** Reads a chunk into the start of the memory. The caller checks it. */
    public void read(Store store, ChunkRef chunk, MemorySegment into) throws IOException {
        Location location = locations.get(chunk);
        if (location == null || location.offset < 0) {
            throw new Envelope.DamagedException("no pack holds chunk " + chunk);
        }
        store.read(
                location.pack, location.offset, into.asSlice(0, chunk.length()).asByteBuffer());
    }

    List<String> packs() {
        return locations.values().stream().map(Location::pack).distinct().toList();
    }

    byte[] encode() {
        Map<String, Integer> numbers = new HashMap<>();
        List<String> packs = packs();
        Fields out = new Fields();
        out.room(4).putInt(packs.size());
        for (String pack : packs) {
            numbers.put(pack, numbers.size());
            out.text(pack);
        }
        out.room(4).putInt(locations.size());
        locations.forEach((chunk, location) -> {
            chunk.writeTo(out.room(ChunkRef.ENCODED_BYTES));
            out.room(12)
                    .putInt(Objects.requireNonNull(numbers.get(location.pack)))
                    .putLong(location.offset);
        });
        return FORMAT.seal(out.toArray());
    }
}
