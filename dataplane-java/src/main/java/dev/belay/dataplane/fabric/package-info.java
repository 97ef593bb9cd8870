/** What the data plane needs from a network: unreliable datagrams and one-sided reads, over one or more rails. */
@NullMarked
package dev.belay.dataplane.fabric;

import org.jspecify.annotations.NullMarked;
