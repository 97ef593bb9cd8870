package dev.belay.service.cluster;

import dev.belay.service.checkpoint.CutId;
import java.util.Map;

/**
 * Images to copy to a safer tier. An agent starts a task when it first sees its id, reports its end for as long as it
 * is in the orders, and abandons it when it is not.
 *
 * @param to {@link Tier#PARTNER} for this agent's own memory, or {@link Tier#STORE}
 * @param images by rank
 * @param needed the epoch is not durable yet, so images that are may be evicted for it
 */
public record Task(long id, Tier to, CutId cut, Map<Integer, Source> images, boolean needed) {}
