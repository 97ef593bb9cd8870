package dev.belay.service.cluster;

import dev.belay.dataplane.vc.Tally;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.checkpoint.Round;
import dev.belay.service.store.Stored;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One job as one agent sees it.
 *
 * @param placement the version of the {@link Run.Placement} that the agent has
 * @param request an epoch that is asked for, until {@link JobOrders#served} names it
 * @param damage changes whenever the agent comes upon a damaged copy; 0 if it never has
 */
public record JobReport(
        String job,
        long placement,
        List<RankReport> ranks,
        List<Capture> captures,
        List<Held> held,
        List<Done> done,
        List<Writer> writers,
        List<View> views,
        List<Errand> errands,
        @Nullable Request request,
        long damage) {
    public record Request(long id, boolean stop) {}
    /**
     * A rank's part of an open epoch. It has a tally once the rank's bytes are copied, and an image once it is sealed.
     *
     * @param stored where the image went if it did not fit in memory
     */
    public record Capture(
            CutId cut,
            int rank,
            long step,
            Calls calls,
            @Nullable Tally tally,
            @Nullable ImageRef image,
            @Nullable Stored stored,
            @Nullable String failure) {}

    /**
     * How often a rank has called {@code belay_checkpoint} in its incarnation.
     *
     * @param openAt the step of the last call, if the rank is still in it; else -1
     */
    public record Calls(long count, long openAt) {
        public static final Calls NONE = new Calls(0, -1);
    }

    /** The images of one epoch that are whole in this node's memory, by rank. */
    public record Held(CutId cut, @Nullable Label label, Map<Integer, ImageRef> images) {}

    /** The end of a {@link Task}. An audit has stored something only if it has repaired the store. */
    public record Done(
            long task,
            @Nullable Stored stored,
            @Nullable Findings findings,
            @Nullable String failure) {}

    /**
     * What an audit has found.
     *
     * @param damaged how many chunks or maps were
     * @param lost no tier had one of them whole
     * @param packs those that the images are in now
     * @param badPacks those that it found damage in
     */
    public record Findings(long bytes, long damaged, boolean lost, Set<String> packs, Set<String> badPacks) {}

    /**
     * An image that is being made, or is a rank's next. Should it not fit in memory, it goes to the store without an order.
     *
     * @param base the {@link Run.Base#sequence} that it would refer to
     */
    public record Writer(Round round, long base) {}

    /**
     * A process that reads a checkpoint. The epoch is kept for as long as this is reported.
     *
     * @param incarnation that of a rank; null for a reader from outside the job
     * @param after the rank's last cut, which it waits to see
     * @param epoch 0 while that is for the coordinator to say
     * @param rank whose image it reads; negative for none
     */
    public record View(
            long id,
            String tokenHash,
            @Nullable Long incarnation,
            @Nullable CutId after,
            long epoch,
            int rank) {}
}
