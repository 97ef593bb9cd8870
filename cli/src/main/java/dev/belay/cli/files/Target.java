package dev.belay.cli.files;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.belay.cli.files.Staging.Folder;
import dev.belay.client.Entry;
import dev.belay.client.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/**
 * A folder into which a checkpoint's objects are written as files. None shows until all are whole, so an error or a
 * signal leaves what was there, and never a mix of two checkpoints. Nothing is written outside it, whatever the names.
 */
public final class Target implements AutoCloseable {
    private static final int MOST_PART_BYTES = 255;

    /** Of a made-up name, at up to three bytes each and with room for a number. */
    private static final int MOST_FLAT_CHARS = 80;

    private static final Set<OpenOption> CREATING = Set.of(WRITE, CREATE_NEW);

    private final Path path;
    private final boolean byRank;
    private final Staging staging;
    private final Map<String, Folder> folders = new HashMap<>();
    private final Set<String> leaves = new HashSet<>();
    private final ByteBuffer buffer = Content.newBuffer();
    private final Crew crew = new Crew();
    private final Totals totals = new Totals();
    private int renamed;
    private boolean closed;

    /** With more than one rank, each gets a folder {@code rank-N}. */
    public Target(Path path, int ranks) {
        this.path = path;
        byRank = ranks > 1;
        staging = new Staging(path);
        folders.put("", staging.root);
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
        try {
            // The user named this one, so it may be a link.
            Files.createDirectories(path);
            for (int rank = 0; byRank && rank < ranks; rank++) {
                folder(home(rank), false);
            }
        } catch (IOException e) {
            throw new FileFailure("write", path, e);
        }
    }

    public void add(int rank, Entry entry, Content content) {
        String name = place(rank, entry);
        try {
            switch (entry.kind()) {
                case FOLDER -> folder(name, true).entry = entry;
                case LINK -> link(name, entry, content);
                case FILE, REGION, STREAM -> {
                    if (entry.bytes() > Crew.SMALL_BYTES) {
                        largeFile(name, entry, content);
                    } else {
                        smallFile(name, entry, content);
                    }
                }
            }
        } catch (IOException e) {
            throw new FileFailure("write", Names.resolve(path, name), e);
        }
        totals.add(entry.kind(), entry.bytes());
    }

    /** Puts everything in place. A signal waits for this. */
    public Totals publish() {
        crew.finish();
        synchronized (this) {
            checkOpen();
            staging.publish();
        }
        return totals;
    }

    /** Removes what has not been published. */
    @Override
    public synchronized void close() {
        if (!closed) {
            closed = true;
            crew.close();
            staging.discard();
        }
    }

    /** The object's path in the target. One whose name cannot be that still comes out, under a name made from it. */
    private String place(int rank, Entry entry) {
        String home = byRank ? home(rank) + "/" : "";
        String name = home + Names.canonical(entry.name());
        if (isPlain(name) && isFree(name, entry.kind())) {
            return name;
        }
        var flat = new StringBuilder();
        name.substring(home.length())
                .codePoints()
                .takeWhile(_ -> flat.length() < MOST_FLAT_CHARS)
                .forEach(point -> flat.appendCodePoint(point == '/' || point == 0 ? '_' : point));
        do {
            name = home + flat + "~" + ++renamed;
        } while (leaves.contains(name) || folders.containsKey(name));
        System.err.println("belay: %s is not a free path inside the target, so it is written as %s."
                .formatted(Names.show(entry.name()), Names.show(name)));
        return name;
    }

    private static boolean isPlain(String name) {
        for (String part : name.split("/", -1)) {
            if (part.isEmpty() || part.equals(".") || part.equals("..") || Names.bytes(part).length > MOST_PART_BYTES) {
                return false;
            }
        }
        return name.indexOf(0) < 0;
    }

    private boolean isFree(String name, Kind kind) {
        for (String above = name; !folders.containsKey(above); above = parent(above)) {
            if (leaves.contains(above)) {
                return false;
            }
        }
        Folder folder = folders.get(name);
        return folder == null || (kind == Kind.FOLDER && folder.entry == null);
    }

    private synchronized Folder folder(String name, boolean described) throws IOException {
        checkOpen();
        Folder folder = folders.get(name);
        if (folder == null) {
            folder = staging.folder(folder(parent(name), false), Names.last(name), described);
            folders.put(name, folder);
        }
        return folder;
    }

    private synchronized Path leaf(String name) throws IOException {
        leaves.add(name);
        return staging.leaf(folder(parent(name), false), Names.last(name));
    }

    private void smallFile(String name, Entry entry, Content content) throws IOException {
        Path file = leaf(name);
        var bytes = ByteBuffer.allocate((int) entry.bytes());
        content.read(0, bytes);
        crew.add(() -> {
            try {
                try (var out = FileChannel.open(file, CREATING)) {
                    while (bytes.hasRemaining()) {
                        out.write(bytes);
                    }
                }
                Staging.describe(file, entry);
            } catch (IOException e) {
                throw new FileFailure("write", Names.resolve(path, name), e);
            }
            return () -> {};
        });
    }

    private void largeFile(String name, Entry entry, Content content) throws IOException {
        Path file;
        FileChannel out;
        // The lock is not held while the bytes come, so that a signal need not wait for them.
        synchronized (this) {
            file = leaf(name);
            out = FileChannel.open(file, CREATING);
        }
        try (out) {
            content.copyTo(out, entry.bytes(), buffer);
        }
        synchronized (this) {
            checkOpen();
            Staging.describe(file, entry);
        }
    }

    private void link(String name, Entry entry, Content content) throws IOException {
        if (entry.bytes() < 1 || entry.bytes() > Libc.MOST_TARGET_BYTES) {
            throw new IOException(
                    "A link's target has 1 to " + Libc.MOST_TARGET_BYTES + " bytes, not " + entry.bytes());
        }
        byte[] target = new byte[(int) entry.bytes()];
        content.read(0, ByteBuffer.wrap(target));
        synchronized (this) {
            Path link = leaf(name);
            Libc.createLink(link, target);
            Staging.describe(link, entry);
        }
    }

    private void checkOpen() {
        if (closed) {
            throw new FileFailure("Stopped by a signal. Nothing was written.");
        }
    }

    private static String home(int rank) {
        return "rank-" + rank;
    }

    private static String parent(String name) {
        return name.substring(0, Math.max(name.lastIndexOf('/'), 0));
    }
}
