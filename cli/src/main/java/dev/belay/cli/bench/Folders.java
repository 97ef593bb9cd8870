package dev.belay.cli.bench;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Looks at folders that a server may be changing, where {@link Files#walk} fails on a file that has just gone. */
final class Folders {
    private Folders() {}

    static Map<File, Long> sizes(Path folder) {
        return under(folder.toFile()).filter(File::isFile).collect(Collectors.toMap(file -> file, File::length));
    }

    static void empty(Path folder) {
        try {
            for (File entry : under(folder.toFile()).toList()) {
                Files.delete(entry.toPath());
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Each folder comes after what it holds. Links are not followed. */
    private static Stream<File> under(File folder) {
        File[] entries = Files.isSymbolicLink(folder.toPath()) ? null : folder.listFiles();
        return entries == null
                ? Stream.empty()
                : List.of(entries).stream().flatMap(entry -> Stream.concat(under(entry), Stream.of(entry)));
    }
}
