/** The agents of the cluster: their leases, their orders, and which of them makes a good partner for which. */
@NullMarked
package dev.belay.service.coordinator.nodes;

import org.jspecify.annotations.NullMarked;
