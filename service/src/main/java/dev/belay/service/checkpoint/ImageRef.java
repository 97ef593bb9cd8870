package dev.belay.service.checkpoint;

import java.util.List;

/**
 * The root of one rank's part of a checkpoint.
 *
 * @param index the chunks that hold its {@link ImageIndex}
 * @param bytes the size of its objects together
 * @param step the safe point at which it was taken, which in a free job differs from rank to rank
 */
public record ImageRef(List<ChunkRef> index, long bytes, long step) {
    public ImageRef {
        index = List.copyOf(index);
    }
}
