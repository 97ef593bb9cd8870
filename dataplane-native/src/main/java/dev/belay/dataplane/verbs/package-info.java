/** A thin binding of libibverbs. As in C, an object must be closed before those it was made from, and not used after. */
@NullMarked
package dev.belay.dataplane.verbs;

import org.jspecify.annotations.NullMarked;
