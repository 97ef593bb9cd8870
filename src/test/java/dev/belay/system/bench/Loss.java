package dev.belay.system.bench;

import dev.belay.dataplane.fabric.Fabric;
import java.util.regex.Pattern;

/**
 * Drops one UDP datagram in a hundred, at random and in both directions, as it arrives. Loopback is made to cut up
 * segmented sends first, as a NIC would, so that each datagram takes its own chance.
 */
final class Loss implements AutoCloseable {
    private static final int UDP_HEADER = 8;
    private static final Pattern PACKETS = Pattern.compile("counter packets (\\d+)");

    private final Bench bench;

    Loss(Bench bench) {
        this.bench = bench;
        bench.shell("""
                ip link set lo gso_max_segs 1
                nft add table ip loss
                nft add chain ip loss arriving '{ type filter hook input priority 0; }'
                nft add rule ip loss arriving udp length '>' %d counter
                nft add rule ip loss arriving meta l4proto udp counter numgen random mod 100 == 0 counter drop
                """.formatted(Fabric.MAX_DATAGRAM_BYTES + UDP_HEADER));
    }

    @Override
    public void close() {
        String rules =
                bench.shell("nft list table ip loss; nft delete table ip loss; ip link set lo gso_max_segs 65535");
        long[] counts = PACKETS.matcher(rules)
                .results()
                .mapToLong(found -> Long.parseLong(found.group(1)))
                .toArray();
        System.out.println(counts[2] + " of " + counts[1] + " datagrams were dropped");
        if (counts[0] > 0 || counts[2] == 0) {
            throw new IllegalStateException("Datagrams escaped the loss:\n" + rules);
        }
    }
}
