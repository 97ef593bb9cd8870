/** Exactly-once order over unreliable datagrams: small state machines, one set per peer, that are handed the time. */
@NullMarked
package dev.belay.dataplane.reliability;

import org.jspecify.annotations.NullMarked;
