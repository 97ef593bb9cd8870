package dev.belay.service.coordinator.tokens;

import dev.belay.service.cluster.Grant;
import io.swagger.v3.oas.annotations.media.Schema;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A token as the catalog keeps it and REST shows it, without its secret. */
@Schema(name = "Token")
record Token(
        String name,
        Grant.Kind kind,

        @Schema(description = "A tenant's: its jobs' names begin with this") @Nullable
        String prefix,

        @Schema(description = "A tenant's: the percentage of each node's pool that its jobs may keep") @Nullable
        Integer share,

        @Schema(description = "Absent if it comes from the coordinator's settings") @Nullable
        Instant createdAt) {
    Grant grant() {
        return new Grant(name, kind, Objects.requireNonNullElse(prefix, ""));
    }
}
