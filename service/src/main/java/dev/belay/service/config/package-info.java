/** The service's settings, and the files in its home directory. */
@NullMarked
package dev.belay.service.config;

import org.jspecify.annotations.NullMarked;
