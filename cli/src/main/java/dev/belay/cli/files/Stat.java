package dev.belay.cli.files;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.belay.client.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What {@code lstat} says of a path.
 *
 * @param kind null for a device, a pipe or a socket
 */
record Stat(@Nullable Kind kind, int mode, long size, long inode, FileTime modified, FileTime changed) {
    static final int MODE_BITS = 07777;

    static Stat of(Path path) throws IOException {
        Map<String, Object> all =
                Files.readAttributes(path, "unix:mode,size,ino,lastModifiedTime,ctime", NOFOLLOW_LINKS);
        int mode = (Integer) get(all, "mode");
        Kind kind = switch (mode & ~MODE_BITS) {
            case 0100000 -> Kind.FILE;
            case 0040000 -> Kind.FOLDER;
            case 0120000 -> Kind.LINK;
            default -> null;
        };
        return new Stat(
                kind,
                mode & MODE_BITS,
                (Long) get(all, "size"),
                (Long) get(all, "ino"),
                (FileTime) get(all, "lastModifiedTime"),
                (FileTime) get(all, "ctime"));
    }

    /** Whether nobody has written to it or replaced it. A program can set the modification time back, but not ctime. */
    boolean unchangedSince(Stat earlier) {
        return size == earlier.size && inode == earlier.inode && changed.equals(earlier.changed);
    }

    private static Object get(Map<String, Object> all, String attribute) {
        return Objects.requireNonNull(all.get(attribute));
    }
}
