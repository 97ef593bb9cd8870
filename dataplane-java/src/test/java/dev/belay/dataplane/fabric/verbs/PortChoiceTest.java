package dev.belay.dataplane.fabric.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.verbs.PortChoice.Verdict;
import dev.belay.dataplane.verbs.Gid;
import dev.belay.dataplane.verbs.Port;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The choice of ports and GIDs, on the tables of real NICs that the guest cannot imitate. */
class PortChoiceTest {
    private static final FabricConfig DEFAULTS = FabricConfig.defaults();
    private static final Gid.Entry LINK_LOCAL = entry(1, Gid.Type.ROCE_V2, "fe80::1");
    private static final Gid.Entry V1 = entry(2, Gid.Type.ROCE_V1, "10.0.0.1");
    private static final Gid.Entry IPV6 = entry(5, Gid.Type.ROCE_V2, "fd00::1");
    private static final Gid.Entry IPV4 = entry(9, Gid.Type.ROCE_V2, "10.0.0.1");

    @Test
    void roceTakesARoutableV2GidAndPrefersIpv4() {
        assertThat(choose(roce(true, LINK_LOCAL, V1, IPV6, IPV4), DEFAULTS).gid())
                .isEqualTo(IPV4);
        assertThat(choose(roce(true, LINK_LOCAL, V1, IPV6), DEFAULTS).gid()).isEqualTo(IPV6);
    }

    @Test
    void aConfiguredAddressDecides() {
        FabricConfig config = DEFAULTS.withVerbs(List.of(), List.of(InetAddress.ofLiteral("fd00::1")));
        assertThat(choose(roce(true, IPV4, IPV6), config).gid()).isEqualTo(IPV6);
        assertThat(choose(roce(true, IPV4), config).verdict()).isEqualTo(Verdict.UNUSABLE);
    }

    @Test
    void infinibandTakesItsFirstGidThoughItIsLinkLocal() {
        Gid.Entry only = entry(0, Gid.Type.INFINIBAND, "fe80::2:c903:1:2");
        PortChoice choice = choose(new Port(1, true, false, 4096, 17, false, 1L << 31, List.of(only)), DEFAULTS);
        assertThat(choice.gid()).isEqualTo(only);
        assertThat(choice.reason()).contains("LID 17");
    }

    @Test
    void anActivePortThatCannotBeUsedIsAnErrorWithItsCure() {
        var survey = new VerbsSurvey(DEFAULTS, List.of(choose(roce(true, LINK_LOCAL, V1), DEFAULTS)), null);
        assertThat(survey.findsNothing()).isFalse();
        assertThatThrownBy(survey::rails).hasMessageContainingAll("mlx5_0:1", "an IP address", "--fabric sockets");
    }

    @Test
    void portsThatAreDownMeanSocketsUnlessOneWasNamed() {
        assertThat(new VerbsSurvey(DEFAULTS, List.of(choose(roce(false, IPV4), DEFAULTS)), null).findsNothing())
                .isTrue();
        FabricConfig named = DEFAULTS.withVerbs(List.of("mlx5_0"), List.of());
        var survey = new VerbsSurvey(named, List.of(choose(roce(false, IPV4), named)), null);
        assertThat(survey.findsNothing()).isFalse();
        assertThatThrownBy(survey::rails).hasMessageContaining("not active");
    }

    @Test
    void railsFollowTheOrderOfTheirNames() throws IOException {
        FabricConfig config = DEFAULTS.withVerbs(List.of("c", "a:1"), List.of());
        List<PortChoice> ports = List.of("a", "b", "c").stream()
                .map(device -> PortChoice.of(device, roce(true, IPV4), config))
                .toList();
        assertThat(new VerbsSurvey(config, ports, null).rails())
                .extracting(PortChoice::name)
                .containsExactly("c:1", "a:1");
    }

    private static PortChoice choose(Port port, FabricConfig config) {
        return PortChoice.of("mlx5_0", port, config);
    }

    private static Port roce(boolean active, Gid.Entry... gids) {
        return new Port(1, active, true, 1024, 0, false, 1L << 30, List.of(gids));
    }

    private static Gid.Entry entry(int index, Gid.Type type, String address) {
        return new Gid.Entry(index, type, Gid.of(InetAddress.ofLiteral(address)));
    }
}
