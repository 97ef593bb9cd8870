package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import org.jspecify.annotations.Nullable;

/** The answer to a {@link JobReport.View}. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "kind")
@JsonSubTypes({@JsonSubTypes.Type(ViewPlan.Open.class), @JsonSubTypes.Type(ViewPlan.Closed.class)})
public sealed interface ViewPlan {
    /** {@code source} is null if the checkpoint has no such rank. */
    record Open(
            long epoch,
            long step,
            int ranks,
            int rank,
            @Nullable Source source) implements ViewPlan {}

    record Closed(Why why, String cause) implements ViewPlan {}

    enum Why {
        /** The job has no checkpoint. */
        FRESH,
        NOT_FOUND,
        REFUSED,
        LOST,
        UNREACHABLE,
        ENDED
    }
}
