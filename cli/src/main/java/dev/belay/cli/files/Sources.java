package dev.belay.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import dev.belay.client.Kind;
import dev.belay.client.Output;
import dev.belay.client.Rank;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** What {@code belay put} saves. It is all found first, so that most mistakes are refused before a job is touched. */
public final class Sources {
    public static final String STANDARD_INPUT = "-";

    private static final int MOST_OBJECTS = 1_000_000;
    private static final int MOST_NAME_BYTES = 4096;

    private static final Set<OpenOption> READING = Set.of(READ, NOFOLLOW_LINKS);

    private sealed interface Source {}

    private record Piped(String name) implements Source {}

    private record Found(String name, Path path, Stat stat) implements Source {}

    private final List<Source> sources = new ArrayList<>();
    private final ByteBuffer buffer = Content.newBuffer();
    private final Totals totals = new Totals();

    /**
     * Walks the paths. Each folder comes before its content, which is sorted, so that the same tree gives the same
     * chunks again.
     */
    public Sources(List<String> arguments, String inputName) {
        SortedMap<String, String> tops = new TreeMap<>();
        for (String argument : arguments) {
            if (argument.equals(STANDARD_INPUT)) {
                claim(tops, inputName, argument);
                continue;
            }
            // As with cp -r: "link/" is the folder that it leads to, and "folder/." is what that folder holds.
            String name = Names.last(argument.replaceFirst("/+\\z", ""));
            if (Set.of("", ".", "..").contains(name)) {
                children(Names.absolute(argument))
                        .keySet()
                        .forEach(child -> claim(tops, child, argument + "/" + child));
            } else {
                claim(tops, name, argument.endsWith("/") ? argument + "." : argument);
            }
        }
        tops.forEach((name, argument) -> {
            if (argument.equals(STANDARD_INPUT)) {
                sources.add(new Piped(name));
            } else {
                walk(name, Names.absolute(argument));
            }
        });
    }

    /** Writes each as an object of the rank's next checkpoint. */
    public Totals writeTo(Rank rank) {
        rank.expect(sources.stream()
                .mapToLong(
                        source -> source instanceof Found found ? found.stat().size() : 0)
                .sum());
        try (var crew = new Crew()) {
            for (Source source : sources) {
                crew.add(() -> switch (source) {
                    case Piped(String name) -> () -> writeInput(name, rank);
                    case Found found -> {
                        Output.Content content = prepare(found);
                        yield () -> write(found, content, rank);
                    }
                });
            }
            crew.finish();
        }
        return totals;
    }

    private static void claim(Map<String, String> tops, String name, String argument) {
        String other = tops.put(name, argument);
        if (other != null) {
            throw new FileFailure("%s and %s would both be saved as %s."
                    .formatted(Names.show(other), Names.show(argument), Names.show(name)));
        }
    }

    private void walk(String name, Path path) {
        Stat stat;
        try {
            stat = Stat.of(path);
        } catch (IOException e) {
            throw new FileFailure("read", path, e);
        }
        if (stat.kind() == null) {
            throw new FileFailure("save", path, "It is a pipe, a socket or a device. To save a pipe's data, use `-`");
        }
        if (name.getBytes(UTF_8).length > MOST_NAME_BYTES) {
            throw new FileFailure("save", path, "An object's name has at most " + MOST_NAME_BYTES + " bytes");
        }
        if (sources.size() == MOST_OBJECTS) {
            throw new FileFailure("A checkpoint of `belay put` holds at most 1,000,000 files, folders and links.");
        }
        sources.add(new Found(name, path, stat));
        if (stat.kind() == Kind.FOLDER) {
            children(path).forEach((child, childPath) -> walk(name + "/" + child, childPath));
        }
    }

    private static SortedMap<String, Path> children(Path folder) {
        SortedMap<String, Path> children = new TreeMap<>();
        try (var entries = Files.newDirectoryStream(folder)) {
            entries.forEach(child -> children.put(Names.last(Names.text(child)), child));
        } catch (IOException e) {
            throw new FileFailure("read", folder, e);
        } catch (DirectoryIteratorException e) {
            throw new FileFailure("read", folder, Objects.requireNonNull(e.getCause()));
        }
        return children;
    }

    private void writeInput(String name, Rank rank) {
        FileChannel in = new FileInputStream(FileDescriptor.in).getChannel();
        try {
            rank.write(name, out -> totals.add(Kind.STREAM, copy(in, out, Long.MAX_VALUE)));
        } catch (IOException e) {
            throw new FileFailure("Cannot save standard input: " + e.getMessage() + ".");
        }
    }

    /** Reads a link or a small file now, and leaves a large one for its turn. */
    private Output.Content prepare(Found found) {
        long size = found.stat().size();
        try {
            if (found.stat().kind() == Kind.FOLDER) {
                return _ -> {};
            } else if (found.stat().kind() == Kind.LINK) {
                byte[] target = Libc.readLink(found.path());
                return out -> out.write(target);
            } else if (size > Crew.SMALL_BYTES) {
                return out -> {
                    try (var in = FileChannel.open(found.path(), READING)) {
                        checkUnchanged(found, copy(in, out, size));
                    }
                };
            }
            // One byte more than is expected, so that the same read shows whether the file is longer.
            var content = ByteBuffer.allocate((int) size + 1);
            try (var in = FileChannel.open(found.path(), READING)) {
                int count;
                do {
                    count = in.read(content);
                } while (count >= 0 && content.position() < size);
            }
            checkUnchanged(found, content.position());
            return out -> out.write(content.array(), 0, content.position());
        } catch (IOException e) {
            throw new FileFailure("read", found.path(), e);
        }
    }

    private static void checkUnchanged(Found found, long bytesRead) throws IOException {
        if (bytesRead != found.stat().size() || !Stat.of(found.path()).unchangedSince(found.stat())) {
            throw new FileFailure("save", found.path(), "It changed while it was being read");
        }
    }

    private void write(Found found, Output.Content content, Rank rank) {
        Stat stat = found.stat();
        Kind kind = Objects.requireNonNull(stat.kind());
        try (Output out =
                rank.create(found.name(), kind, stat.mode(), stat.modified().toInstant())) {
            content.writeTo(out);
            out.finish();
        } catch (IOException e) {
            throw new FileFailure("save", found.path(), e);
        } catch (IllegalArgumentException e) {
            throw new FileFailure(String.valueOf(e.getMessage()));
        }
        totals.add(kind, stat.size());
    }

    /** Returns how many bytes were read. It stops early once they are too many: a file may grow for ever. */
    private long copy(FileChannel in, Output out, long expected) throws IOException {
        long copied = 0;
        while (copied <= expected && in.read(buffer.clear()) >= 0) {
            copied += out.write(buffer.flip());
        }
        return copied;
    }
}
