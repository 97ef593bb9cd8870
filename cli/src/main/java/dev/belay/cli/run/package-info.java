/** {@code belay run}: a launcher that checkpoints a program which knows nothing of Belay, by its restart files or by CRIU. */
@NullMarked
package dev.belay.cli.run;

import org.jspecify.annotations.NullMarked;
