/** Tables, sizes and times as people read and write them. */
@NullMarked
package dev.belay.cli.text;

import org.jspecify.annotations.NullMarked;
