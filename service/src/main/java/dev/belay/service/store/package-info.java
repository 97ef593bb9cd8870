/** The durable tier: create-only keys in a directory, and the packs, maps and manifests kept under them. */
@NullMarked
package dev.belay.service.store;

import org.jspecify.annotations.NullMarked;
