package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;
import java.util.Map;

/** What the ranks of an incarnation start from. */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "kind")
@JsonSubTypes({
    @JsonSubTypes.Type(RestorePlan.Undecided.class),
    @JsonSubTypes.Type(RestorePlan.Fresh.class),
    @JsonSubTypes.Type(RestorePlan.From.class),
    @JsonSubTypes.Type(RestorePlan.Impossible.class)
})
public sealed interface RestorePlan {
    record Undecided() implements RestorePlan {}

    record Fresh() implements RestorePlan {}

    /**
     * A checkpoint.
     *
     * @param sources for the ranks on this node
     * @param verified every rank has read it whole
     * @param skipped why each newer epoch was passed over
     */
    record From(long epoch, int ranks, Map<Integer, Source> sources, boolean verified, List<String> skipped)
            implements RestorePlan {}

    /** With {@code lost}, trying again will not help. */
    record Impossible(boolean lost, String cause) implements RestorePlan {}
}
