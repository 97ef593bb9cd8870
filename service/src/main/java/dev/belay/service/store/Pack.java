package dev.belay.service.store;

/**
 * A file of chunks, end to end.
 *
 * @param stamp the store's {@link Store#stamp} when the chunks that refer to it were last known to be whole
 */
public record Pack(String key, long bytes, String stamp) {}
