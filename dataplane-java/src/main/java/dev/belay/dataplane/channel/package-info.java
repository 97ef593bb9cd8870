/** The channel manager: one ordered stream of frames to each peer, over all rails, and one to this agent itself. */
@NullMarked
package dev.belay.dataplane.channel;

import org.jspecify.annotations.NullMarked;
