package dev.belay.cli.local;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** One {@code belay server} process of a {@link LocalCluster}. */
public record Server(String name, Path home, Child process) {
    public Server awaitReady() {
        process.awaitThat("become ready", () -> home.resolve("url").toFile().length() > 0);
        return this;
    }

    public String url() {
        return read("url");
    }

    String read(String file) {
        try {
            return Files.readString(home.resolve(file)).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
