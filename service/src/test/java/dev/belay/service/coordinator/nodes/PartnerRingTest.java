package dev.belay.service.coordinator.nodes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PartnerRingTest {
    @ParameterizedTest
    @ValueSource(strings = {"ab", "abc", "aaabbb", "aaabbc", "aabbccdde", "aaaabbcc"})
    void everyNodeIsThePartnerOfOneInAnotherDomain(String domains) {
        List<PartnerRing.Member> members = members(domains);
        PartnerRing ring = new PartnerRing(members);

        List<String> partners = members.stream()
                .map(member -> ring.partnersOf(member.node(), Set.of(member.domain()))
                        .findFirst()
                        .orElseThrow())
                .toList();

        assertThat(partners).doesNotHaveDuplicates();
        for (int i = 0; i < partners.size(); i++) {
            assertThat(domains.charAt(Integer.parseInt(partners.get(i).substring(1))))
                    .isNotEqualTo(domains.charAt(i));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"abc", "aaabbbccc", "aabbccdd"})
    void secondReplicasAreSpreadAsEvenly(String domains) {
        PartnerRing ring = new PartnerRing(members(domains));

        assertThat(members(domains).stream().map(member -> {
                    String first = ring.partnersOf(member.node(), Set.of(member.domain()))
                            .findFirst()
                            .orElseThrow();
                    String itsDomain = members(domains)
                            .get(Integer.parseInt(first.substring(1)))
                            .domain();
                    return ring.partnersOf(member.node(), Set.of(member.domain(), itsDomain))
                            .findFirst()
                            .orElseThrow();
                }))
                .doesNotHaveDuplicates();
    }

    private static List<PartnerRing.Member> members(String domains) {
        return IntStream.range(0, domains.length())
                .mapToObj(i -> new PartnerRing.Member("n" + i, domains.substring(i, i + 1)))
                .toList();
    }

    @Test
    void oneDomainHasNoPartners() {
        var ring = new PartnerRing(List.of(new PartnerRing.Member("n0", "rack"), new PartnerRing.Member("n1", "rack")));
        assertThat(ring.partnersOf("n0", Set.of("rack"))).isEmpty();
    }
}
