package dev.belay.cli.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.belay.client.Entry;
import dev.belay.client.Kind;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Changes to a tree of folders, hidden until they are published. What is new in an existing folder is made in a
 * private folder inside it, and so on the same file system, from where a rename puts it in place.
 *
 * <p>No path here leads through a link: each folder was either made here, or seen by {@code lstat} to be one.
 */
final class Staging {
    private static final int OWNER_ALL = 0700;
    private static final int SET_ID = 06000;
    private static final FileAttribute<?> PRIVATE =
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

    /** A folder of the tree. */
    static final class Folder {
        final Path path;
        private final boolean existed;

        /** Where its new content goes. An existing folder gets one when it first needs it. */
        private @Nullable Path hidden;

        /** Its mode, if that had to be changed to let its owner write. */
        private @Nullable Integer formerMode;

        /** Null for one that no object describes. */
        @Nullable
        Entry entry;

        private Folder(Path path, @Nullable Path hidden) {
            this.path = path;
            this.hidden = hidden;
            existed = hidden == null;
        }
    }

    private record Move(Path from, Path to) {}

    final Folder root;

    /** Parents come before their children. */
    private final List<Folder> folders = new ArrayList<>();

    private final List<Move> moves = new ArrayList<>();

    Staging(Path root) {
        this.root = new Folder(root, null);
        folders.add(this.root);
    }

    /** Makes or finds a folder. One that is {@code described} stays private until it gets its saved mode. */
    Folder folder(Folder parent, String name, boolean described) throws IOException {
        Path path = Names.resolve(parent.path, name);
        Stat found = existing(parent, path);
        Folder folder;
        if (found == null) {
            Path hidden = hide(parent, name, path);
            folder = new Folder(
                    path, described ? Files.createDirectory(hidden, PRIVATE) : Files.createDirectory(hidden));
        } else if (found.kind() == Kind.FOLDER) {
            folder = new Folder(path, null);
            if (described && (found.mode() & OWNER_ALL) != OWNER_ALL) {
                setMode(path, found.mode() | OWNER_ALL);
                folder.formerMode = found.mode();
            }
        } else {
            String what = found.kind() == Kind.LINK ? "a link, which is never followed" : "a file";
            throw new FileFailure("write", path, "The checkpoint has a folder of that name, and this is " + what);
        }
        folders.add(folder);
        return folder;
    }

    /** Where to make a file or link, which will replace any of its name. */
    Path leaf(Folder parent, String name) throws IOException {
        Path path = Names.resolve(parent.path, name);
        Stat found = existing(parent, path);
        if (found != null && found.kind() == Kind.FOLDER) {
            throw new FileFailure("write", path, "The checkpoint has a file of that name, and this is a folder");
        }
        return hide(parent, name, path);
    }

    void publish() {
        for (Move move : moves) {
            attempt(move.to(), () -> Files.move(move.from(), move.to(), ATOMIC_MOVE));
        }
        // Children first, since a parent's mode may shut them off; and last of all, since a rename sets the time.
        for (Folder folder : folders.reversed()) {
            attempt(folder.path, () -> {
                removeHidden(folder);
                if (folder.entry != null) {
                    describe(folder.path, folder.entry);
                    folder.formerMode = null;
                }
            });
        }
    }

    /** Removes all that has not been published. */
    void discard() {
        for (Folder folder : folders.reversed()) {
            attempt(folder.path, () -> {
                removeHidden(folder);
                if (folder.formerMode != null) {
                    setMode(folder.path, folder.formerMode);
                }
            });
        }
    }

    /** Gives a file, folder or link its saved time and mode. A file never gets to run as the user who wrote it. */
    static void describe(Path path, Entry entry) throws IOException {
        if (entry.kind() == Kind.REGION || entry.kind() == Kind.STREAM) {
            return;
        }
        Libc.setModified(path, entry.modified());
        if (entry.kind() != Kind.LINK) {
            setMode(path, entry.mode() & Stat.MODE_BITS & (entry.kind() == Kind.FILE ? ~SET_ID : ~0));
        }
    }

    private static @Nullable Stat existing(Folder parent, Path path) throws IOException {
        try {
            return parent.existed ? Stat.of(path) : null;
        } catch (NoSuchFileException _) {
            return null;
        }
    }

    private Path hide(Folder parent, String name, Path path) throws IOException {
        if (parent.hidden == null) {
            parent.hidden = Files.createTempDirectory(parent.path, ".belay-");
        }
        Path hidden = Names.resolve(parent.hidden, name);
        if (parent.existed) {
            moves.add(new Move(hidden, path));
        }
        return hidden;
    }

    private static void removeHidden(Folder folder) throws IOException {
        if (!folder.existed || folder.hidden == null) {
            return;
        }
        Files.walkFileTree(folder.hidden, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Files.delete(file);
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult postVisitDirectory(Path emptied, @Nullable IOException error) throws IOException {
                Files.delete(emptied);
                return FileVisitResult.CONTINUE;
            }
        });
        folder.hidden = null;
    }

    private static void setMode(Path path, int mode) throws IOException {
        Files.setAttribute(path, "unix:mode", mode);
    }

    private interface Step {
        void run() throws IOException;
    }

    private static void attempt(Path path, Step step) {
        try {
            step.run();
        } catch (IOException e) {
            throw new FileFailure("write", path, e);
        }
    }
}
