package dev.belay.cli;

import dev.belay.cli.api.Node;
import dev.belay.cli.api.Plane;
import dev.belay.cli.text.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Data planes as tables. */
final class PlaneTables {
    private static final List<String> QUEUES = List.of(
            "send_window",
            "extension_window",
            "extension_send_queue",
            "unacked_queue",
            "receive_window",
            "paused_queue");

    private PlaneTables() {}

    /** One row for each node and peer; empty if no node has spoken to another. */
    static Optional<String> peers(List<Node> nodes) {
        var table = new Table(
                "NODE",
                "PEER",
                "RAILS",
                "RTT",
                "CWND",
                "SEND",
                "EXT",
                "EXT-SEND",
                "UNACKED",
                "RECV",
                "PAUSED",
                "RESENT",
                "VCS");
        boolean any = false;
        for (Node node : nodes) {
            Plane plane = node.dataPlane();
            if (plane != null) {
                plane.peers().forEach((name, peer) -> table.add(row(node, name, peer, plane.rails())));
                any |= !plane.peers().isEmpty();
            }
        }
        return any ? Optional.of(table.toString()) : Optional.empty();
    }

    static String queues(Plane plane) {
        var table = new Table("WINDOW OR QUEUE", "DEPTH", "HIGH WATER", "LIMIT");
        plane.total()
                .queues()
                .forEach((name, queue) ->
                        table.add(name.replace('_', ' '), queue.depth(), queue.highWater(), queue.limit()));
        return table.toString();
    }

    private static Object[] row(Node node, String name, Plane.Peer peer, int rails) {
        Plane.Traffic traffic = peer.traffic();
        var cells = new ArrayList<Object>(List.of(
                node.name(),
                name,
                peer.liveRails() + "/" + rails,
                traffic.roundTripMicros() + " us",
                peer.congestionWindow()));
        QUEUES.forEach(queue -> cells.add(
                traffic.queues().getOrDefault(queue, new Plane.Depth(0, 0, 0)).depth()));
        cells.add(traffic.counters().getOrDefault("retransmits", 0L));
        String vcs = traffic.vcs().entrySet().stream()
                .filter(state -> state.getValue() > 0)
                .map(state -> state.getValue() + " " + state.getKey())
                .collect(Collectors.joining(", "));
        cells.add(vcs.isEmpty() ? "-" : vcs);
        return cells.toArray();
    }
}
