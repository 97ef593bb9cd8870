/** A node's memory tier, and the moving of chunks between it, partners and the store. */
@NullMarked
package dev.belay.service.agent.tier;

import org.jspecify.annotations.NullMarked;
