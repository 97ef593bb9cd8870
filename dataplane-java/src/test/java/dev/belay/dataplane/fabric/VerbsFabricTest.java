package dev.belay.dataplane.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.DataPlaneInGuest;
import dev.belay.dataplane.testing.Guest;
import dev.belay.dataplane.testing.SanitizedShim;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class VerbsFabricTest {
    @Test
    void passesOnSoftRoceUnderTheSanitizers() throws Exception {
        DataPlaneInGuest.prepare();
        String[] command = SanitizedShim.command(
                VerbsInGuest.class.getName(), SocketsInGuest.class.getName(), DataPlaneInGuest.class.getName());
        assertThat(new Guest().timeout(Duration.ofMinutes(20)).run(command)).contains("tests passed");
    }
}
