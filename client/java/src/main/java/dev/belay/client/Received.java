package dev.belay.client;

/** The result of {@link Rank#receive}: a message, or the reason why there is none. */
public sealed interface Received permits Message, Outcome {}
