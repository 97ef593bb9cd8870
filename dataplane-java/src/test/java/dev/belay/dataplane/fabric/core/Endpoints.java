package dev.belay.dataplane.fabric.core;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.fabric.Fabric;
import java.io.IOException;
import java.util.function.Function;

/** Parses an endpoint all the way down to its rails, as a fabric does before it connects. It contacts nobody. */
public record Endpoints(String kind, int fields, Function<String[], Object> rails) {
    public byte[] example(String rail) {
        return new Endpoint(-1, kind + "/1f/4096/" + rail + "," + rail).text().getBytes(UTF_8);
    }

    /** It must be refused with a reason, or mean the same when it is written and read again. */
    public void check(byte[] input) {
        Endpoint endpoint;
        try {
            endpoint = Endpoint.parse(new String(input, UTF_8));
        } catch (IllegalArgumentException refusal) {
            assertThat(refusal.getMessage()).startsWith("an endpoint is");
            return;
        }
        assertThat(Endpoint.parse(endpoint.text())).isEqualTo(endpoint);
        try {
            FabricAddress address = FabricAddress.parse(endpoint.address(), kind);
            assertThat(address.datagramBytes()).isBetween(Fabric.MIN_DATAGRAM_BYTES, Fabric.MAX_DATAGRAM_BYTES);
            for (Object rail : address.commonRails(Fabric.MAX_RAILS, fields, rails)) {
                assertThat(rails.apply(rail.toString().split("\\+", -1))).isEqualTo(rail);
            }
        } catch (IOException refusal) {
            assertThat(refusal.getMessage()).containsAnyOf("Malformed fabric address", "--fabric");
        }
    }
}
