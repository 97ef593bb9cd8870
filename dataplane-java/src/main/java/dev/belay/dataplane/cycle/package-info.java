/** What every protocol class needs from the duty cycle: its clock, its helper threads, and lists that never allocate. */
@NullMarked
package dev.belay.dataplane.cycle;

import org.jspecify.annotations.NullMarked;
