/** The agent's end of a rank's socket and shared page. Nothing that comes from a rank is trusted. */
@NullMarked
package dev.belay.service.agent.rank;

import org.jspecify.annotations.NullMarked;
