package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An epoch as REST shows it. */
@Schema(name = "Epoch")
record EpochView(
        String job,
        long epoch,
        EpochState state,

        @Schema(allowableValues = {"request", "interval", "rank", "migration"})
        String trigger,

        @Schema(allowableValues = {"continue", "stop"}) String then,
        int incarnation,

        @Schema(description = "Where the cut fell; in a free job, the lowest step of any rank") @Nullable
        Long step,

        long bytes,
        int ranks,

        @Schema(description = "How many ranks have copied their state")
        int captured,

        @Schema(description = "How many failure domains have it in memory")
        int copies,

        @Schema(description = "Why it failed, was dropped, is not getting further, or did not stop the job") @Nullable
        String cause,

        @Schema(
                description =
                        "A restart went back behind it, or its ranks found it unfit, so later restarts will not use it")
        boolean abandoned,

        @Schema(description = "Retention leaves it") boolean pinned,

        @Schema(description = "No tier has some part of it; cause says which")
        boolean damaged,

        Instant startedAt,

        @Schema(description = "Time in each phase; replicating and flushing both begin at the capture's end")
        Map<String, Long> millis) {

    static EpochView of(Job job, Epoch epoch) {
        return new EpochView(
                job.name,
                epoch.number,
                epoch.state,
                epoch.identity.trigger().name().toLowerCase(Locale.ROOT),
                epoch.stopAt == null ? "continue" : "stop",
                epoch.identity.incarnation(),
                epoch.step,
                epoch.bytes,
                epoch.identity.ranks(),
                epoch.captured,
                epoch.isCheckpoint() ? epoch.copies.domains : 0,
                epoch.stopCalledOff == null || epoch.state.isGone() ? epoch.cause : epoch.stopCalledOff,
                epoch.isCheckpoint() && !job.lineage.contains(epoch.number),
                epoch.has(Epoch.Mark.PINNED),
                epoch.has(Epoch.Mark.DAMAGED),
                epoch.identity.startedAt(),
                new LinkedHashMap<>(epoch.millis));
    }
}
