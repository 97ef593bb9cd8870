package dev.belay.service.store;

import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Envelope;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What an operator has decided about a job, which its manifests do not say. It is kept beside them, so that a lost catalog
 * costs no pinned epoch and undoes no restart.
 *
 * @param settings by name; those at their default are left out
 * @param resumeFrom the epoch that the next incarnation is to start from
 * @param rewind set while the newest durable epoch is one that the job has abandoned
 */
public record JobRecord(
        Map<String, String> settings,
        Set<CutId> pinned,
        @Nullable CutId resumeFrom,
        @Nullable Rewind rewind) {
    public JobRecord {
        settings = Map.copyOf(settings);
        pinned = Set.copyOf(pinned);
    }

    public static final JobRecord NOTHING = new JobRecord(Map.of(), Set.of(), null, null);

    static final Envelope FORMAT = new Envelope("record", 1);

    /** Unless it has an epoch later than {@code sequence}, the job continues from {@code head}, or with null from scratch. */
    public record Rewind(long sequence, @Nullable CutId head) {}
}
