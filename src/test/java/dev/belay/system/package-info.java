/** Tests of the whole system, on real processes of the distribution. They run in {@code mvn verify}. */
@NullMarked
package dev.belay.system;

import org.jspecify.annotations.NullMarked;
