/** The bounded pool of chunk slots: sealed shared memory that is faulted in and registered before it is needed. */
@NullMarked
package dev.belay.dataplane.pool;

import org.jspecify.annotations.NullMarked;
