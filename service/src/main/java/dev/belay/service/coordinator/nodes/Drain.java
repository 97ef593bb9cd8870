package dev.belay.service.coordinator.nodes;

/**
 * An operator's wish to have a node empty. It ends with that start of the agent.
 *
 * @param id differs for each request, so that asking again tries a failed stop again
 * @param endpoint the agent's, which is new at every start
 * @param stopRanks the jobs that have ranks there are saved and stopped
 */
public record Drain(long id, String endpoint, boolean stopRanks) {}
