/** Every counter, window and queue of the data plane, declared once. Only the duty cycle writes them. */
@NullMarked
package dev.belay.dataplane.stats;

import org.jspecify.annotations.NullMarked;
