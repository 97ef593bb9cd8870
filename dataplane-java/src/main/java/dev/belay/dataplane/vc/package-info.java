/**
 * Virtual connections. A VC is a ring in the sender's port that agents mirror, in bulk, into a ring in the receiver's.
 * The sender's ring is freed only as the receiver consumes, so whatever was sent always has room at the other end.
 */
@NullMarked
package dev.belay.dataplane.vc;

import org.jspecify.annotations.NullMarked;
