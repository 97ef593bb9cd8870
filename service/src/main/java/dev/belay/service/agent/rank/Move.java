package dev.belay.service.agent.rank;

/** One line of a copy plan: bytes between a place in a protected region and a place in an arena. */
public record Move(int region, long regionOffset, long arenaOffset, long bytes) {}
