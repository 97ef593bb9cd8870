/** What a checkpoint is made of: chunks, each rank's image and its index, and the manifest. Plain values and their stored forms. */
@NullMarked
package dev.belay.service.checkpoint;

import org.jspecify.annotations.NullMarked;
