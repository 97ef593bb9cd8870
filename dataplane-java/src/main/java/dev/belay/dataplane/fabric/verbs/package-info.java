/** The fabric for InfiniBand and RoCE v2: one UD queue pair per rail for all peers, and RC queue pairs for reads. */
@NullMarked
package dev.belay.dataplane.fabric.verbs;

import org.jspecify.annotations.NullMarked;
