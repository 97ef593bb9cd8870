package dev.belay.dataplane;

/** Names a chunk to the agent that holds it. */
public record ChunkKey(long job, long high, long low) {}
