package dev.belay.service.store;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * Keys as files under a directory. A key appears whole and fsynced, directories included, or not at all.
 *
 * <p>A file system that is not mounted looks like an empty directory, so no write and no listing is believed unless
 * the store's marker is there.
 */
public final class DirectoryStore {
    private static final String UNFINISHED = ".part";
    private static final String LOCK = "coordinator.lock";

    private final Path root;

    public DirectoryStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    /** A key that is being written. Closing it without a commit leaves nothing. */
    public final class Upload implements AutoCloseable {
        private final Path target;
        private final Path partial;
        private final FileChannel file;

        private Upload(Path target) throws IOException {
            this.target = target;
            this.partial = target.resolveSibling(target.getFileName() + UNFINISHED);
            Files.createDirectories(directoryOf(target));
            this.file = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        }

        public void append(ByteBuffer bytes) throws IOException {
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
        }

        public void commit() throws IOException {
            file.force(true);
            file.close();
            Files.move(partial, target);
            // Whoever made a directory on the way may not have synced it yet.
            for (Path entry = target; !entry.equals(root); entry = directoryOf(entry)) {
                sync(directoryOf(entry));
            }
        }

        @Override
        public void close() throws IOException {
            file.close();
            Files.deleteIfExists(partial);
        }
    }

    public Upload create(String key) throws IOException {
        if (key.equals(StoreMarker.KEY)) {
            Files.createDirectories(root);
            sync(Objects.requireNonNullElse(root.getParent(), root));
        } else {
            requireMounted();
        }
        return new Upload(path(key));
    }

    public void put(String key, byte[] content) throws IOException {
        try (Upload upload = create(key)) {
            upload.append(ByteBuffer.wrap(content));
            upload.commit();
        }
    }

    /** Throws {@link NoSuchFileException} if the store is there and the key is not. */
    public byte[] get(String key) throws IOException {
        try {
            return Files.readAllBytes(path(key));
        } catch (NoSuchFileException e) {
            if (!key.equals(StoreMarker.KEY)) {
                requireMounted();
            }
            throw e;
        }
    }

    /** Fills the buffer; a key that is too short is an {@link EOFException}. */
    public void read(String key, long offset, ByteBuffer into) throws IOException {
        try (FileChannel file = FileChannel.open(path(key))) {
            for (long at = offset; into.hasRemaining(); ) {
                int read = file.read(into, at);
                if (read < 0) {
                    throw new EOFException(key + " ends at byte " + at);
                }
                at += read;
            }
        } catch (NoSuchFileException e) {
            requireMounted();
            throw e;
        }
    }

    /** The keys directly under a prefix that ends in a slash, with what unfinished uploads left. */
    public List<String> list(String prefix) throws IOException {
        try (Stream<Path> entries = Files.list(path(prefix))) {
            return entries.map(entry -> prefix + entry.getFileName()).sorted().toList();
        } catch (NoSuchFileException e) {
            requireMounted();
            return List.of();
        } catch (UncheckedIOException e) {
            throw new IOException(e.getMessage(), e);
        }
    }

    /** Once this returns the keys stay deleted, so what they referred to may go too. */
    public void delete(Collection<String> keys) throws IOException {
        Set<Path> directories = new HashSet<>();
        for (String key : keys) {
            if (Files.deleteIfExists(path(key))) {
                directories.add(directoryOf(path(key)));
            }
        }
        for (Path directory : directories) {
            sync(directory);
        }
    }

    /** Deletes everything under a prefix. */
    public void deleteAll(String prefix) throws IOException {
        requireMounted();
        FileSystemUtils.deleteRecursively(path(prefix));
    }

    /**
     * Makes this process the store's one coordinator, until the result is closed or the process ends. Null if another
     * is. Two would each take the other's new files for leftovers.
     */
    public @Nullable Closeable tryClaim() throws IOException {
        FileChannel file = FileChannel.open(root.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (file.tryLock() == null) {
            file.close();
            return null;
        }
        return file;
    }

    /** Words a failure for an operator, naming the store. */
    public String explain(IOException failure) {
        String reason = switch (failure) {
            case NoSuchFileException e -> e.getFile() + " is missing";
            case AccessDeniedException e -> "no permission for " + e.getFile();
            case NotDirectoryException e -> e.getFile() + " is not a directory";
            case FileAlreadyExistsException e -> e.getFile() + " is in the way";
            default -> Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        };
        return "store " + root + ": " + reason;
    }

    @Override
    public String toString() {
        return root.toString();
    }

    private void requireMounted() throws IOException {
        if (!Files.exists(root.resolve(StoreMarker.KEY))) {
            throw new IOException("cannot be reached: its marker " + StoreMarker.KEY + " is not there. Is it mounted?");
        }
    }

    private Path path(String key) throws IOException {
        Path path = root.resolve(key).normalize();
        if (!path.startsWith(root) || path.equals(root)) {
            throw new IOException("the key " + key + " leads outside the store");
        }
        return path;
    }

    private static Path directoryOf(Path path) {
        return Objects.requireNonNull(path.getParent());
    }

    private static void sync(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory)) {
            channel.force(true);
        }
    }
}
