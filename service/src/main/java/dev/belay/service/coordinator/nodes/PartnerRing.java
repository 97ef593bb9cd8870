package dev.belay.service.coordinator.nodes;

import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Who keeps whose replicas. With the nodes sorted by failure domain, stepping as far as the largest domain is wide
 * lands in another domain and gives every node one partner's worth of work, so long as no domain has most of the nodes.
 */
final class PartnerRing {
    record Member(String node, String domain) {}

    private final List<Member> ring;
    private final Map<String, Integer> positions = new HashMap<>();
    private final int stride;

    PartnerRing(Collection<Member> members) {
        ring = members.stream()
                .sorted(Comparator.comparing(Member::domain).thenComparing(Member::node))
                .toList();
        Map<String, Integer> widths = new HashMap<>();
        for (Member member : ring) {
            positions.put(member.node, positions.size());
            widths.merge(member.domain, 1, Integer::sum);
        }
        stride = widths.values().stream().max(Comparator.naturalOrder()).orElse(0);
    }

    /** The nodes outside these domains, best first: whole steps, which spread further replicas as evenly, and then any. */
    Stream<String> partnersOf(String node, Set<String> takenDomains) {
        int own = positions.getOrDefault(node, 0);
        return IntStream.concat(
                        IntStream.iterate(stride, distance -> distance < ring.size(), distance -> distance + stride),
                        IntStream.range(stride, stride + ring.size()))
                .mapToObj(distance -> ring.get((own + distance) % ring.size()))
                .distinct()
                .filter(member -> !takenDomains.contains(member.domain))
                .map(Member::node);
    }
}
