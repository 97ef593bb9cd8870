package dev.belay.service.checkpoint;

import java.time.Instant;
import java.util.List;
import java.util.Objects;

/**
 * What a manifest says of its epoch as a whole. Agents keep it beside each image, so the manifest of a committed
 * epoch is in as many places as its chunks.
 *
 * @param sequence the order in which the job's epochs were captured, which their numbers need not follow
 * @param ancestors the epochs that this one continues, newest first: where a restore falls back to
 */
public record Label(
        CutId cut,
        long epoch,
        int incarnation,
        long sequence,
        long step,
        int ranks,
        Instant takenAt,
        List<Long> ancestors) {
    public Label {
        Objects.requireNonNull(cut);
        Objects.requireNonNull(takenAt);
        ancestors = List.copyOf(ancestors);
    }
}
