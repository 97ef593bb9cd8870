package dev.belay.dataplane.pool;

/** The arenas of one owner together take no more than this much of a pool. */
public record Share(String owner, int percent) {}
