package dev.belay.cli.api;

import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One checkpoint of a job, under way or done. {@code millis} has the time of each phase that is over. */
public record Epoch(
        String job,
        long epoch,
        String state,
        String trigger,
        String then,
        long incarnation,
        @Nullable Long step,
        long bytes,
        int ranks,
        int captured,
        int copies,
        @Nullable String cause,
        boolean abandoned,
        boolean pinned,
        boolean damaged,
        @Nullable Instant startedAt,
        Map<String, Long> millis) {

    public Epoch {
        millis = Objects.requireNonNullElse(millis, Map.of());
    }

    public boolean reached(Level level) {
        return state.equals("durable") || state.equals(level.toString());
    }

    /** Whether it has reached the level, or never will. */
    public boolean settled(Level level) {
        return reached(level) || state.equals("failed") || state.equals("dropped");
    }
}
