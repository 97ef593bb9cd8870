/**
 * Checkpoint and restart for a rank written in Java: a binding of libbelay. Start at {@link dev.belay.client.Rank}, or
 * to read a checkpoint from outside its job, at {@link dev.belay.client.Checkpoint}.
 */
@NullMarked
package dev.belay.client;

import org.jspecify.annotations.NullMarked;
