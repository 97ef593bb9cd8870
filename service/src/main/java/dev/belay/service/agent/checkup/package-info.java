/** What {@code belay doctor} examines: devices, GIDs, locked memory, the store, and a real read from each peer. */
@NullMarked
package dev.belay.service.agent.checkup;

import org.jspecify.annotations.NullMarked;
