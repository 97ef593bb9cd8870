/** Files, folders and links, into a checkpoint and out of one. Names are bytes here, whatever the locale. */
@NullMarked
package dev.belay.cli.files;

import org.jspecify.annotations.NullMarked;
