package dev.belay.dataplane.fabric;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.testing.Guest;
import org.junit.jupiter.api.Test;

class VerbsFabricTest {
    @Test
    void passesOnSoftRoce() throws Exception {
        assertThat(new Guest().runTests(VerbsInGuest.class, SocketsInGuest.class))
                .contains("tests passed");
    }
}
