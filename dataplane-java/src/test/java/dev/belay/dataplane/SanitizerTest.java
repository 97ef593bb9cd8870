package dev.belay.dataplane;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.testing.SanitizedShim;
import org.junit.jupiter.api.Test;

class SanitizerTest {
    @Test
    void theSystemCallsAreCleanUnderTheSanitizers() throws Exception {
        String[] command = SanitizedShim.command(
                "dev.belay.dataplane.sys.SharedMemoryTest",
                "dev.belay.dataplane.sys.SparseFileTest",
                "dev.belay.dataplane.sys.UnixSocketTest",
                "dev.belay.dataplane.fabric.SocketsFabricTest",
                HostileDatagramTest.class.getName());
        assertThat(SanitizedShim.run(command)).contains("tests passed");
    }
}
