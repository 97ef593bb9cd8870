package dev.belay.service.store;

import static dev.belay.service.store.FileUpload.directoryOf;
import static dev.belay.service.store.FileUpload.sync;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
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

/**
 * Keys as files under a directory. A key appears whole and fsynced, directories included, or not at all.
 *
 * <p>A file system that is not mounted looks like an empty directory, so no write and no listing is believed unless
 * the store's marker is there.
 */
public final class DirectoryStore implements Store {
    private static final String LOCK = "coordinator.lock";
    private static final int PAGE = 4096;
    private static final int LEAST_DIRECT_BYTES = 64 << 10;
    private static final OpenOption DIRECT = directOption();

    private final Path root;
    private volatile boolean readsDirectly = true;

    public DirectoryStore(Path root) {
        this.root = root.toAbsolutePath().normalize();
    }

    @Override
    public Upload create(String key) throws IOException {
        if (key.equals(StoreMarker.KEY)) {
            Files.createDirectories(root);
            sync(Objects.requireNonNullElse(root.getParent(), root));
        } else {
            requireMounted();
        }
        return new FileUpload(root, path(key));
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

    /**
     * Whole pages go from the disk straight into the buffer. That takes a tenth of the CPU time, evicts nothing of the
     * job's, and shows what the disk holds and not what the cache remembers.
     */
    @Override
    public void read(String key, long offset, ByteBuffer into) throws IOException {
        int direct = directBytes(offset, into);
        boolean refused = false;
        if (direct > 0) {
            try {
                fill(key, offset, into.slice(into.position(), direct), DIRECT);
                into.position(into.position() + direct);
            } catch (IOException | UnsupportedOperationException _) {
                // Nothing says beforehand whether a file system allows it. A true fault shows again below.
                refused = true;
            }
        }
        if (direct == 0 || into.hasRemaining()) {
            fill(key, refused ? offset : offset + direct, into, StandardOpenOption.READ);
        }
        if (refused) {
            readsDirectly = false;
        }
    }

    /** The JDK's only way to O_DIRECT. It is exported, but to name it in source is a warning that cannot be suppressed. */
    private static OpenOption directOption() {
        try {
            return (OpenOption) Class.forName("com.sun.nio.file.ExtendedOpenOption")
                    .getField("DIRECT")
                    .get(null);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This Java runtime lacks the module jdk.unsupported", e);
        }
    }

    private int directBytes(long offset, ByteBuffer into) {
        boolean fits = readsDirectly
                && into.isDirect()
                && into.remaining() >= LEAST_DIRECT_BYTES
                && offset % PAGE == 0
                && into.alignmentOffset(into.position(), PAGE) == 0;
        return fits ? into.remaining() / PAGE * PAGE : 0;
    }

    private void fill(String key, long offset, ByteBuffer into, OpenOption how) throws IOException {
        try (FileChannel file = FileChannel.open(path(key), how)) {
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
    public void deleteAll(String prefix, Runnable fence) throws IOException {
        requireMounted();
        if (Files.exists(path(prefix))) {
            try (Stream<Path> entries = Files.walk(path(prefix))) {
                List<Path> deepestFirst = entries.toList().reversed();
                fence.run();
                for (Path entry : deepestFirst) {
                    Files.deleteIfExists(entry);
                }
            }
        }
    }

    /** A claimant shares the lock of its own byte of a file, and then makes sure that no other byte is locked. */
    @Override
    public @Nullable Closeable tryClaim(long claimant) throws IOException {
        FileChannel file = FileChannel.open(
                root.resolve(LOCK), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE);
        boolean claimed = false;
        try {
            if (file.tryLock(claimant, 1, true) != null
                    && isFree(file, 0, claimant)
                    && isFree(file, claimant + 1, MAX_CLAIMANT - claimant + 1)) {
                syncJobs();
                claimed = true;
            }
        } finally {
            if (!claimed) {
                file.close();
            }
        }
        return claimed ? file : null;
    }

    private static boolean isFree(FileChannel file, long from, long bytes) throws IOException {
        try (FileLock briefly = file.tryLock(from, bytes, false)) {
            return briefly != null;
        }
    }

    /** The last coordinator may have died between a change of a name and its sync, and the next believes what it sees. */
    void syncJobs() throws IOException {
        sync(root);
        Path jobs = path(Keys.JOBS);
        if (Files.isDirectory(jobs)) {
            try (Stream<Path> entries = Files.walk(jobs, 2)) {
                for (Path folder : entries.filter(Files::isDirectory).toList()) {
                    sync(folder);
                }
            } catch (UncheckedIOException e) {
                throw new IOException(e.getMessage(), e);
            }
        }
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
}
