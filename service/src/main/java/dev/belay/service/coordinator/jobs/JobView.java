package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import dev.belay.service.cluster.Mode;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.config.Durations;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A job as REST shows it. */
@Schema(name = "Job")
record JobView(
        String name,

        @Schema(allowableValues = {"idle", "starting", "running", "stopped", "finished", "failed", "deleting"})
        String state,

        Mode mode,
        @Nullable String interval,
        String timeout,
        int keep,
        int replicas,
        int incarnation,
        @Nullable String launch,
        int ranks,
        int attached,

        @Schema(description = "How many processes wait to take over from a rank")
        long spares,

        @Schema(description = "The epoch that the newest incarnation started from") @Nullable
        Long resumedFrom,

        @Schema(description = "The epoch that an operator has picked for the next incarnation") @Nullable
        Long resumesFrom,

        @Schema(description = "Why the newest incarnation ended, or cannot restore") @Nullable
        String cause,

        @Schema(description = "While it is live: since when its work is in no committed checkpoint") @Nullable
        Instant unsavedSince,

        @Nullable EpochView lastCommitted,
        @Nullable EpochView lastDurable,
        @Nullable List<Seat> seats,
        @Nullable Restore restore) {

    record Seat(
            int rank,
            String node,
            int pid,

            @Schema(allowableValues = {"running", "finished", "dead", "unreachable"})
            String state) {}

    /** {@code bytes} is by tier; {@code skipped} says why each newer epoch was passed over. */
    record Restore(long epoch, long millis, Map<String, Long> bytes, List<String> skipped) {}

    static JobView of(Job job, boolean withSeats) {
        Incarnation run = job.run;
        Incarnation live = job.liveRun();
        Settings settings = job.settings;
        Optional<Incarnation> last = Optional.ofNullable(run);
        return new JobView(
                job.name,
                state(job),
                live == null ? settings.mode() : live.identity.mode(),
                settings.interval().isZero() ? null : Durations.format(settings.interval()),
                Durations.format(settings.timeout()),
                settings.keep(),
                settings.replicas(),
                job.row().lastIncarnation(),
                last.map(its -> its.identity.launch())
                        .filter(launch -> !launch.isEmpty())
                        .orElse(null),
                last.map(Incarnation::ranks).orElse(0),
                live == null ? 0 : live.attached(),
                job.spares().count(),
                last.map(its -> its.parent)
                        .filter(parent -> parent != Incarnation.NO_PARENT)
                        .orElse(null),
                job.resumeFrom,
                last.map(its -> its.impossible)
                        .map(RestorePlan.Impossible::cause)
                        .or(() -> last.map(its -> its.end).map(Incarnation.End::cause))
                        .orElse(null),
                live == null ? null : job.savedAt(live, EpochState.COMMITTED),
                job.newest(EpochState.COMMITTED)
                        .map(epoch -> EpochView.of(job, epoch))
                        .orElse(null),
                job.newest(EpochState.DURABLE)
                        .map(epoch -> EpochView.of(job, epoch))
                        .orElse(null),
                withSeats ? last.map(JobView::seats).orElse(List.of()) : null,
                run == null ? null : run.restored);
    }

    private static String state(Job job) {
        if (job.deleting || job.run == null) {
            return job.deleting ? "deleting" : "idle";
        }
        Incarnation.End end = job.run.end;
        return end == null
                ? (job.run.started ? "running" : "starting")
                : end.kind().name().toLowerCase(Locale.ROOT);
    }

    private static List<Seat> seats(Incarnation run) {
        return run.seats.values().stream()
                .map(seat -> {
                    boolean unreachable =
                            seat.state() == Incarnation.SeatState.RUNNING && run.missingSince.containsKey(seat.rank());
                    return new Seat(
                            seat.rank(),
                            seat.node(),
                            seat.pid(),
                            unreachable ? "unreachable" : seat.state().name().toLowerCase(Locale.ROOT));
                })
                .toList();
    }
}
