package dev.belay.cli.run;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.belay.cli.files.Content;
import dev.belay.cli.files.Names;
import dev.belay.cli.files.Scratch;
import dev.belay.cli.files.Snapshots;
import dev.belay.cli.files.Target;
import dev.belay.client.Checkpoint;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The folder that the program runs in, and the outputs there that are saved beside its state. */
public final class Workspace {
    /** Objects below this name are no files of the program's. */
    static final String OWN = ".belay/";

    private static final String ASIDE = ".before-restore-";

    private record Glob(PathMatcher matcher, String stem, int depth) {}

    private final Path folder;
    private final List<Glob> globs;

    /** Throws {@link IllegalArgumentException} with a sentence. */
    public Workspace(List<String> patterns) {
        folder = Names.absolute(".").normalize();
        globs = patterns.stream().map(this::name).map(Workspace::glob).toList();
    }

    /** The name under which a path is saved. Throws {@link IllegalArgumentException} with a sentence. */
    public String name(String typed) {
        Path path = Names.absolute(typed).normalize();
        if (!path.startsWith(folder) || path.equals(folder)) {
            throw new IllegalArgumentException(
                    Names.show(typed) + " is not inside the working folder, where a restore would put it.");
        }
        return name(path);
    }

    Path folder() {
        return folder;
    }

    Path path(String name) {
        return Names.resolve(folder, name);
    }

    /** Saves the outputs as long as they are now, but for those that have been saved already. */
    void writeOutputs(Snapshots snapshots, List<String> except) throws IOException {
        Set<String> names = new TreeSet<>();
        for (Glob glob : globs) {
            Files.walkFileTree(
                    path(glob.stem + "."), Set.of(FileVisitOption.FOLLOW_LINKS), glob.depth, new SimpleFileVisitor<>() {
                        @Override
                        public FileVisitResult visitFile(Path found, BasicFileAttributes attributes) {
                            Path file = found.normalize();
                            if (attributes.isRegularFile() && glob.matcher.matches(folder.relativize(file))) {
                                names.add(name(file));
                            }
                            return FileVisitResult.CONTINUE;
                        }

                        @Override
                        public FileVisitResult visitFileFailed(Path file, IOException e) throws IOException {
                            if (e instanceof NoSuchFileException) {
                                return FileVisitResult.CONTINUE;
                            }
                            throw e;
                        }
                    });
        }
        for (String name : names) {
            if (!except.contains(name) && !name.contains(ASIDE)) {
                snapshots.write(name, path(name));
            }
        }
    }

    /** Puts the checkpoint's files in place. What is below {@link #OWN} stays in the folder that is returned. */
    Scratch restore(Checkpoint saved) throws IOException {
        Scratch scratch = new Scratch(folder, ".belay-");
        try (Target target = new Target(scratch.path(), 1)) {
            saved.list(0).forEach(entry -> target.add(0, entry, Content.of(saved, 0, entry)));
            target.publish();
            List<Path> files;
            try (var all = Files.walk(scratch.path())) {
                files = all.filter(file -> !Files.isDirectory(file, NOFOLLOW_LINKS)
                                && !file.startsWith(scratch.path().resolve(OWN)))
                        .toList();
            }
            for (Path file : files) {
                place(file, folder.resolve(scratch.path().relativize(file)));
            }
            return scratch;
        } catch (IOException | RuntimeException e) {
            scratch.close();
            throw e;
        }
    }

    private void place(Path restored, Path local) throws IOException {
        if (Files.isRegularFile(local) && Files.mismatch(restored, local) < 0) {
            return;
        }
        if (Files.exists(local, NOFOLLOW_LINKS)) {
            String aside = Stream.iterate(1, number -> number + 1)
                    .map(number -> name(local) + ASIDE + number)
                    .filter(name -> !Files.exists(path(name), NOFOLLOW_LINKS))
                    .findFirst()
                    .orElseThrow();
            Files.move(local, path(aside));
            System.err.println("belay: %s differs from the checkpoint's, and is now %s"
                    .formatted(Names.show(name(local)), Names.show(aside)));
        }
        Files.createDirectories(Objects.requireNonNull(local.getParent()));
        Files.move(restored, local);
    }

    private String name(Path inside) {
        return Names.text(inside)
                .substring(Names.text(folder).replaceFirst("/?$", "/").length());
    }

    /** Only the folders that the pattern can reach are searched. */
    private static Glob glob(String pattern) {
        String stem = pattern.replaceFirst("(?s)[^/]*([*?\\[{\\\\].*)?$", "");
        String rest = pattern.substring(stem.length());
        int depth = rest.contains("**") ? Integer.MAX_VALUE : rest.split("/", -1).length;
        return new Glob(FileSystems.getDefault().getPathMatcher("glob:" + pattern), stem, depth);
    }
}
