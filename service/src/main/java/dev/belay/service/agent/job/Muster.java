package dev.belay.service.agent.job;

import dev.belay.service.checkpoint.CutId;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/**
 * Holds the work on a cut back until each of the node's ranks has made its copy. Otherwise the first ranks' hashing and
 * reports would take the cores from the last, and the epoch must wait for the last in any case.
 */
final class Muster {
    /** Ranks that are further apart than this are not competing. */
    private static final Duration GRACE = Duration.ofMillis(100);

    private static final class Roll {
        final CompletableFuture<Boolean> complete = new CompletableFuture<>();
        int present;
    }

    private final Map<CutId, Roll> rolls = new HashMap<>();

    /** One more of this many ranks has made its copy. */
    synchronized CompletableFuture<?> arrive(CutId cut, long ranks) {
        Roll roll = rolls.computeIfAbsent(cut, _ -> new Roll());
        if (++roll.present >= ranks) {
            rolls.remove(cut);
            roll.complete.complete(true);
        } else if (roll.present == 1) {
            var _ = roll.complete
                    .completeOnTimeout(false, GRACE.toMillis(), TimeUnit.MILLISECONDS)
                    .thenRun(() -> dismiss(cut, roll));
        }
        return roll.complete;
    }

    private synchronized void dismiss(CutId cut, Roll roll) {
        rolls.remove(cut, roll);
    }
}
