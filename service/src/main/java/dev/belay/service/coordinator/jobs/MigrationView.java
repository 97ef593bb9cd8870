package dev.belay.service.coordinator.jobs;

import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A migration as REST shows it. */
@Schema(name = "Migration")
record MigrationView(
        String job,
        long migration,

        @Schema(allowableValues = {"preparing", "capturing", "restoring", "done", "failed"})
        String state,

        String from,

        @Schema(description = "By rank, the node of its spare")
        Map<Integer, String> to,

        @Nullable Long epoch,

        @Schema(description = "Why the ranks have stayed where they were") @Nullable
        String cause,

        Instant startedAt,

        @Schema(description = "Time in each state; the ranks wait while it is capturing and restoring")
        Map<String, Long> millis) {

    static MigrationView of(Job job, Migration migration) {
        Map<Integer, String> to = new TreeMap<>();
        migration.moves.forEach(move -> to.put(move.to().rank(), move.to().node()));
        return new MigrationView(
                job.name,
                migration.id,
                migration.state.name().toLowerCase(Locale.ROOT),
                migration.node,
                to,
                migration.epoch == null ? null : migration.epoch.number,
                migration.cause,
                migration.startedAt,
                new LinkedHashMap<>(migration.millis));
    }
}
