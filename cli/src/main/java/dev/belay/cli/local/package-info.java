/** A throwaway cluster of real processes on this machine, for the demo, the benchmarks and the system tests. */
@NullMarked
package dev.belay.cli.local;

import org.jspecify.annotations.NullMarked;
