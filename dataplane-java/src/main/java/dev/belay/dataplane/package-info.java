/** An agent's data plane: one thread that moves chunks and messages to its peers, and the calls that command it. */
@NullMarked
package dev.belay.dataplane;

import org.jspecify.annotations.NullMarked;
