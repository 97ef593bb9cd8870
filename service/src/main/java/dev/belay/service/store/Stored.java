package dev.belay.service.store;

import java.util.List;
import java.util.stream.Stream;

/**
 * The result of one write to the store.
 *
 * @param map the key of its {@link PackMap}
 * @param written the packs that it made
 * @param borrowed the earlier packs that its map points into
 */
public record Stored(String map, List<String> written, List<String> borrowed) {
    public Stream<String> packs() {
        return Stream.concat(written.stream(), borrowed.stream());
    }
}
