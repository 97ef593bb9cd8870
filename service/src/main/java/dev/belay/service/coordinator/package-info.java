/** What the coordinator's features share: the one thread that owns their state, and the identity of this start. */
@NullMarked
package dev.belay.service.coordinator;

import org.jspecify.annotations.NullMarked;
