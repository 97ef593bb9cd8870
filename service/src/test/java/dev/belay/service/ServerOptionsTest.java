package dev.belay.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ServerOptionsTest {
    private static ServerOptions parse(String... arguments) {
        ServerOptions options = new ServerOptions();
        ServerOptions.parser(options).parseArgs(arguments);
        return options;
    }

    @ParameterizedTest
    @ValueSource(strings = {"1536M", "1536mb", "1536MiB", "1.5G", "1.5 GiB", "1536Mi", "1610612736"})
    void aSizeIsReadHoweverItIsSpelt(String size) {
        assertThat(parse("--memory", size).arguments()).containsExactly("--belay.memory=1610612736");
    }

    @Test
    void aMistypedOptionIsRefusedAndAPropertyPassesThrough() {
        assertThat(parse("--belay.lease=3s").arguments()).containsExactly("--belay.lease=3s");
        assertThatThrownBy(() -> parse("--stroe=/data").arguments()).hasMessage("unknown option '--stroe=/data'");
        assertThatThrownBy(() -> parse("--memory", "lots").arguments()).hasMessageContaining("--memory");
    }

    @Test
    void namingACoordinatorMakesAnAgent() {
        assertThat(parse().profiles()).containsExactly("coordinator", "agent");
        assertThat(parse("--coordinator", "http://head:7470").profiles()).containsExactly("agent");
        assertThatThrownBy(() ->
                        parse("--role", "all", "--coordinator", "http://head").arguments())
                .hasMessageContaining("--role agent");
    }
}
