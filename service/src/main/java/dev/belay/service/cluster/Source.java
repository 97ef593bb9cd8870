package dev.belay.service.cluster;

import dev.belay.service.checkpoint.ImageRef;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where one image can be had.
 *
 * @param holders nodes that have it in memory
 * @param map its map in the store, if it is there
 */
public record Source(
        ImageRef image, List<String> holders, @Nullable String map) {}
