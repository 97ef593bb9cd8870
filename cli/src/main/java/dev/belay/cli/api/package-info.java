/** A client of the coordinator's REST API, and the documents that it returns. */
@NullMarked
package dev.belay.cli.api;

import org.jspecify.annotations.NullMarked;
