/** What the verbs and sockets fabrics share: addresses, peers, the pool of read connections, sleeping and upkeep. */
@NullMarked
package dev.belay.dataplane.fabric.core;

import org.jspecify.annotations.NullMarked;
