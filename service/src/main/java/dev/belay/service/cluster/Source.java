package dev.belay.service.cluster;

import dev.belay.service.checkpoint.ImageRef;
import java.util.List;

/**
 * Where one image can be had.
 *
 * @param holders nodes that have it in memory
 * @param maps its map in the store, if it is there; then any others that may have some of its chunks
 */
public record Source(ImageRef image, List<String> holders, List<String> maps) {}
