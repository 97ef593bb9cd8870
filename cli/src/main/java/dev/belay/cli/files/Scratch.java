package dev.belay.cli.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;

/** A private folder that goes, with all that is in it, when it is closed. */
public final class Scratch implements AutoCloseable {
    private final Path path;

    public Scratch(Path parent, String prefix) throws IOException {
        path = Files.createTempDirectory(parent, prefix);
    }

    public Path path() {
        return path;
    }

    @Override
    public void close() throws IOException {
        try (var paths = Files.walk(path)) {
            for (Path inner : paths.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(inner);
            }
        }
    }
}
