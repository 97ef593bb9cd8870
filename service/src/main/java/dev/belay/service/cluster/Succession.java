package dev.belay.service.cluster;

import dev.belay.dataplane.vc.Standing;
import dev.belay.service.checkpoint.CutId;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The place that a spare is to take from a rank that moves. It is the spare's for good once its seat comes without this.
 *
 * @param legacy null until that rank has captured
 */
public record Succession(int rank, int ranks, @Nullable Legacy legacy) {
    /** What the spare goes on from. */
    public record Legacy(long epoch, CutId cut, Source source, Standing standing, JobReport.Calls calls) {}

    public RestorePlan plan(boolean handedOver) {
        return legacy == null
                ? new RestorePlan.Undecided()
                : new RestorePlan.From(legacy.epoch, ranks, Map.of(rank, legacy.source), handedOver, List.of());
    }
}
