package dev.belay.service.store;

import java.util.List;
import java.util.stream.Stream;

/**
 * The files of a durable epoch.
 *
 * @param maps by rank
 */
public record Shelved(String manifest, int revision, List<String> maps, List<String> packs) {
    public Stream<String> files() {
        return Stream.of(List.of(manifest), maps, packs).flatMap(List::stream);
    }
}
