package dev.belay.dataplane.vc;

import java.util.Map;

/**
 * Where a rank's VCs stood at its capture, in stream bytes of this incarnation, by peer rank and without zeros.
 *
 * @param lanes the lane position of each VC that has carried large messages
 * @param backlog whether restored messages were still unconsumed, so that a collect is needed even with no deficit
 */
public record Tally(Map<Integer, Long> sent, Map<Integer, Long> consumed, Map<Integer, Long> lanes, boolean backlog) {
    public static final Tally NONE = new Tally(Map.of(), Map.of(), Map.of(), false);

    public Tally {
        sent = Map.copyOf(sent);
        consumed = Map.copyOf(consumed);
        lanes = Map.copyOf(lanes);
    }
}
