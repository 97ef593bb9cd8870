package dev.belay.service.store;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.FileSystemUtils;

/**
 * Keys as files under a directory. A key appears whole and fsynced, directories included, or not at all.
 *
 * <p>A file system that is not mounted looks like an empty directory, so no write and no listing is believed unless
 * the store's marker is there.
 */
public final class DirectoryStore implements Store {
    private static final String UNFINISHED = ".part";
    private static final String LOCK = "coordinator.lock";

    private final Path root;

    public DirectoryStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    private final class FileUpload implements Upload {
        private final Path target;
        private final Path partial;
        private final FileChannel file;

        FileUpload(Path target) throws IOException {
            this.target = target;
            this.partial = target.resolveSibling(target.getFileName() + UNFINISHED);
            Files.createDirectories(directoryOf(target));
            this.file = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        }

        @Override
        public void append(ByteBuffer bytes) throws IOException {
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
        }

        @Override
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

    @Override
    public Upload create(String key) throws IOException {
        if (key.equals(StoreMarker.KEY)) {
            Files.createDirectories(root);
            sync(Objects.requireNonNullElse(root.getParent(), root));
        } else {
            requireMounted();
        }
        return new FileUpload(path(key));
    }

    @Override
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

    @Override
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

    @Override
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

    @Override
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

    @Override
    public void deleteAll(String prefix) throws IOException {
        requireMounted();
        FileSystemUtils.deleteRecursively(path(prefix));
    }

    @Override
    public @Nullable Closeable tryClaim() throws IOException {
        FileChannel file = FileChannel.open(root.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (file.tryLock() == null) {
            file.close();
            return null;
        }
        return file;
    }

    @Override
    public String stamp(String key) throws IOException {
        try {
            BasicFileAttributes file = Files.readAttributes(path(key), BasicFileAttributes.class);
            return file.size() + "@" + file.lastModifiedTime().to(TimeUnit.MICROSECONDS);
        } catch (NoSuchFileException e) {
            requireMounted();
            throw e;
        }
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
