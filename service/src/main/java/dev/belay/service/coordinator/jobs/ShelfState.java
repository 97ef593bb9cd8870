package dev.belay.service.coordinator.jobs;

import dev.belay.service.store.JobRecord;
import dev.belay.service.store.JobShelf;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where the reading and tidying of a job's part of the store stand. */
final class ShelfState {
    /** The manifests have been read since this coordinator started. */
    boolean known;

    /** The incarnation that was live when the last finished reading began. */
    long readFor;

    /** It is being read, collected or erased, or its record written: one at a time. */
    boolean busy;

    /** Why the last reading failed. */
    @Nullable
    String failure;

    /** Epochs of which there is only a manifest that cannot be read. */
    List<JobShelf.Damage> damaged = List.of();

    /** The record that the store has. */
    JobRecord record = JobRecord.NOTHING;

    /** Some files may no longer be needed. */
    boolean untidy;

    long retryAt = System.nanoTime();

    Stream<JobShelf.Damage> damageAfter(long epoch) {
        return damaged.stream().filter(damage -> damage.epoch() > epoch);
    }
}
