/** Checkpoint and restart for a rank written in Java: a binding of libbelay. Start at {@link dev.belay.client.Rank}. */
@NullMarked
package dev.belay.client;

import org.jspecify.annotations.NullMarked;
