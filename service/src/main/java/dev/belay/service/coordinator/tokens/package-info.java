/** The tokens that operators make and revoke, and the tenants that some of them stand for. */
@NullMarked
package dev.belay.service.coordinator.tokens;

import org.jspecify.annotations.NullMarked;
