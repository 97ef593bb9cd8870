package dev.belay.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.Child;
import dev.belay.system.lab.SystemTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A server that cannot start says why in one line, with what to do. */
class StartIT extends SystemTest {
    @TempDir
    Path home;

    private String refusal(Map<String, String> variables, Object... options) {
        var environment = new HashMap<>(Map.of("BELAY_HOME", home.toString()));
        environment.putAll(variables);
        var command = new ArrayList<Object>(
                List.of(lab.cluster().distribution().launcher(), "server", "--port", 0, "--fabric", "sockets"));
        command.addAll(List.of(options));
        Child server = job.start("server", environment, command.toArray());
        assertThat(server.awaitExit()).as(server.output()).isEqualTo(1);
        assertThat(server.output()).doesNotContain("Exception");
        return server.awaitLine("belay server: ");
    }

    @Test
    void aSecondCoordinatorIsKeptOffTheStore() {
        assertThat(refusal(Map.of(), "--store", lab.cluster().store()))
                .contains("has a coordinator already", "--coordinator");
    }

    @Test
    void anAgentWithAStoreOfItsOwnCannotJoin() {
        assertThat(refusal(
                        Map.of("BELAY_TOKEN", lab.cluster().token()),
                        "--coordinator",
                        lab.cluster().coordinator().url()))
                .contains("does not see the coordinator's store", "--store");
    }

    @Test
    void aFileSavedOnWindowsIsReadAndAMisspeltSettingNamed() throws IOException {
        Files.writeString(
                home.resolve("belay.yaml"), "\uFEFFbelay:\r\n  memory: 1.5 GiB\r\n  linger: 60\r\n  leese: 5s\r\n");

        assertThat(refusal(Map.of())).isEqualTo("there is no setting belay.leese");
    }
}
