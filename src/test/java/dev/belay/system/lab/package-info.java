/** What the system tests are written with. Start at {@link dev.belay.system.lab.SystemTest}. */
@NullMarked
package dev.belay.system.lab;

import org.jspecify.annotations.NullMarked;
