package dev.belay.service.coordinator.jobs;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Where the reading and tidying of a job's part of the store stand. */
final class ShelfState {
    /** The manifests have been read since this coordinator started. */
    boolean known;

    /** The incarnation that was live when the last finished reading began. */
    long readFor;

    boolean reading;

    /** Why the last reading failed. */
    @Nullable
    String failure;

    /** Why each manifest that could not be read could not, by key. */
    Map<String, String> damaged = Map.of();

    /** Some files may no longer be needed. */
    boolean untidy;

    boolean collecting;
    long retryAt = System.nanoTime();
}
