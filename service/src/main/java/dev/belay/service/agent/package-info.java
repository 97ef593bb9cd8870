/** The agent: it owns a node's memory tier and data plane, serves its ranks, and does as the coordinator's orders say. */
@NullMarked
package dev.belay.service.agent;

import org.jspecify.annotations.NullMarked;
