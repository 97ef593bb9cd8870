/** Moving bulk data by one-sided reads: the holder offers, and the reader takes it over all live rails. */
@NullMarked
package dev.belay.dataplane.transfer;

import org.jspecify.annotations.NullMarked;
