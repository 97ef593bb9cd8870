package dev.belay.dataplane.stats;

/** A window or queue at one moment, with its bound and the most that it ever held. */
public record Depth(long depth, long limit, long highWater) {}
