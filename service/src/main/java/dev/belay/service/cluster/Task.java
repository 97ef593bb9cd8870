package dev.belay.service.cluster;

import dev.belay.service.checkpoint.CutId;
import java.util.List;
import java.util.Map;

/**
 * Work on the images of an epoch. An agent starts a task when it first sees its id, reports its end for as long as it is
 * in the orders, and abandons it when it is not.
 *
 * @param images by rank
 * @param needed the epoch is not durable yet, so images that are may be evicted for it
 * @param base maps of another epoch, whose chunks need not be stored or checked again
 */
public record Task(long id, Kind kind, CutId cut, Map<Integer, Source> images, boolean needed, List<String> base) {
    public enum Kind {
        /** Copy them into this agent's memory. */
        REPLICATE,
        FLUSH,
        /** Read this agent's copies, and repair them. */
        AUDIT_MEMORY,
        AUDIT_STORE
    }
}
