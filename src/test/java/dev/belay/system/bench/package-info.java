/** The data plane's benchmark: each figure beside its peer's, in one run. {@code make bench-dataplane} starts it. */
@NullMarked
package dev.belay.system.bench;

import org.jspecify.annotations.NullMarked;
