package dev.belay.service.store;

import dev.belay.service.checkpoint.Envelope;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.Optional;
import java.util.UUID;

/** The random identity of a store, by which nodes know that they share one. Its version is the store's format. */
public record StoreMarker(String id) {
    static final String KEY = "belay-store";
    private static final Envelope FORMAT = new Envelope("store", 1);

    public static Optional<StoreMarker> read(Store store) throws IOException {
        try {
            return Optional.of(FORMAT.openJson(store.get(KEY), StoreMarker.class));
        } catch (NoSuchFileException e) {
            return Optional.empty();
        }
    }

    public static StoreMarker create(Store store) throws IOException {
        StoreMarker marker = new StoreMarker(UUID.randomUUID().toString());
        store.put(KEY, FORMAT.sealJson(marker));
        return marker;
    }
}
