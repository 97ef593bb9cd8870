package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.core.Endpoints;
import dev.belay.dataplane.testing.Fuzzer;
import org.junit.jupiter.api.Test;

public class SocketsEndpointFuzzTest {
    private static final Endpoints ENDPOINTS = new Endpoints("sockets", RailAddress.FIELDS, RailAddress::parse);

    @Test
    void fuzz() throws Exception {
        Fuzzer.run(
                getClass(), 20_000, ENDPOINTS.example("127.0.0.1+7000+7001"), ENDPOINTS.example("fe80::1%1+1+65535"));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        ENDPOINTS.check(input);
    }
}
