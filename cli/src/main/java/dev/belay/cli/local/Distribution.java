package dev.belay.cli.local;

import java.nio.file.Path;

/** An installed Belay: the folder with {@code bin}, {@code lib} and {@code include}. */
public record Distribution(Path root) {
    /** The one that the launcher named. */
    public static Distribution current() {
        String root = System.getProperty("belay.dist");
        if (root == null) {
            throw new LocalFailure("This needs a whole distribution: run it with bin/belay, which `make dist` builds.");
        }
        return new Distribution(Path.of(root).toAbsolutePath().normalize());
    }

    public Path launcher() {
        return root.resolve("bin/belay");
    }

    /** A rank program that comes with the distribution. */
    public Path program(String name) {
        return root.resolve("lib/programs").resolve(name);
    }
}
