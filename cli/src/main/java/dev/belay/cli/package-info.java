/** The {@code belay} command, and its subcommands that operate a running cluster over REST. */
@NullMarked
package dev.belay.cli;

import org.jspecify.annotations.NullMarked;
