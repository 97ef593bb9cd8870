package dev.belay.service.store;

import java.util.List;

/** The result of one write to the store: the key of its {@link PackMap}, and the packs that the map points into. */
public record Stored(String map, List<String> packs) {}
