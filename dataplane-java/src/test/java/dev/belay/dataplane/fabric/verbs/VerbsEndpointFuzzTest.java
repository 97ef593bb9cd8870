package dev.belay.dataplane.fabric.verbs;

import dev.belay.dataplane.fabric.core.Endpoints;
import dev.belay.dataplane.testing.Fuzzer;
import org.junit.jupiter.api.Test;

public class VerbsEndpointFuzzTest {
    private static final Endpoints ENDPOINTS = new Endpoints("verbs", RailAddress.FIELDS, RailAddress::parse);

    @Test
    void fuzz() throws Exception {
        Fuzzer.run(
                getClass(),
                20_000,
                ENDPOINTS.example("10.77.0.1+0+4096+17+18"),
                ENDPOINTS.example("fe80::2+7+1024+1+16777215"));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        ENDPOINTS.check(input);
    }
}
