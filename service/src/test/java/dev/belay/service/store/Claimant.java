package dev.belay.service.store;

import java.io.Closeable;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;

/** A process that claims a store, given as a directory or as an address and an endpoint, until its input ends. */
final class Claimant {
    private Claimant() {}

    public static void main(String[] arguments) throws IOException {
        Store store = arguments.length == 1
                ? new DirectoryStore(Path.of(arguments[0]))
                : S3ContractTest.open(arguments[0], URI.create(arguments[1]), Path.of("target"));
        try (Closeable claim = store.tryClaim(1)) {
            System.out.println(claim == null ? "refused" : "claimed");
            System.in.readAllBytes();
        }
    }
}
