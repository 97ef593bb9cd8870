/** The {@code belay} command, and its subcommands that operate a cluster or move files in and out of it. */
@NullMarked
package dev.belay.cli;

import org.jspecify.annotations.NullMarked;
