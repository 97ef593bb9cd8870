/** One job on one node: its ranks' sessions, their safe points, captures and restores. A job's state here is guarded by its {@code LocalJob}'s monitor. */
@NullMarked
package dev.belay.service.agent.job;

import org.jspecify.annotations.NullMarked;
