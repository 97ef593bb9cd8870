package dev.belay.dataplane.vc;

import java.util.Map;

/**
 * Where a rank's VCs stood at its capture, in stream bytes of this incarnation, by peer rank and without zeros.
 *
 * @param backlog whether restored messages were still unconsumed, so that a collect is needed even with no deficit
 */
public record Tally(Map<Integer, Long> sent, Map<Integer, Long> consumed, boolean backlog) {
    public Tally {
        sent = Map.copyOf(sent);
        consumed = Map.copyOf(consumed);
    }
}
