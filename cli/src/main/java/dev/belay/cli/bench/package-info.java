/** {@code belay bench}: what Belay costs a job, beside the floors measured in the same run. */
@NullMarked
package dev.belay.cli.bench;

import org.jspecify.annotations.NullMarked;
