package dev.belay.dataplane.vc;

import java.util.Map;

/**
 * Where a rank's VCs go on from in another process, by peer. Stream positions count on through an incarnation, wherever
 * its ranks move.
 *
 * @param own the tally of the capture that the process takes over from
 * @param received what each peer had sent to it at that cut
 */
public record Standing(Tally own, Map<Integer, Long> received) {
    public static final Standing NEW = new Standing(Tally.NONE, Map.of());
}
