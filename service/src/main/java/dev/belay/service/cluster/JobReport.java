package dev.belay.service.cluster;

import dev.belay.dataplane.vc.Tally;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.store.Stored;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One job as one agent sees it.
 *
 * @param placement the version of the {@link Run.Placement} that the agent has
 */
public record JobReport(
        String job, long placement, List<RankReport> ranks, List<Capture> captures, List<Held> held, List<Done> done) {

    /**
     * A rank's part of an open epoch. It has a tally once the rank's bytes are copied, and an image once it is sealed.
     *
     * @param stored where the image went if it did not fit in memory
     */
    public record Capture(
            CutId cut,
            int rank,
            long step,
            @Nullable Tally tally,
            @Nullable ImageRef image,
            @Nullable Stored stored,
            @Nullable String failure) {}

    /** The images of one epoch that are whole in this node's memory, by rank. */
    public record Held(CutId cut, @Nullable Label label, Map<Integer, ImageRef> images) {}

    /** The end of a {@link Task}. */
    public record Done(
            long task, @Nullable Stored stored, @Nullable String failure) {}
}
