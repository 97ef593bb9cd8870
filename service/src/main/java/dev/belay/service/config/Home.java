package dev.belay.service.config;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Optional;
import java.util.function.Supplier;

/** {@code BELAY_HOME}, which one server at a time has locked, and where the same user's ranks and commands find it. */
public final class Home implements AutoCloseable {
    private final Path directory;
    private final FileChannel lock;

    public Home(Path directory) throws IOException {
        this.directory = directory;
        Files.createDirectories(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        this.lock = FileChannel.open(directory.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new StartFailure(
                    "another server is using " + directory + ": stop it, or give this one its own BELAY_HOME");
        }
        Files.deleteIfExists(resolve("url"));
    }

    public Path resolve(String name) {
        return directory.resolve(name);
    }

    public Optional<String> read(String name) throws IOException {
        Path file = resolve(name);
        return Files.exists(file)
                ? Optional.of(Files.readString(file).strip()).filter(text -> !text.isEmpty())
                : Optional.empty();
    }

    /** The file's content, which is made and written the first time. */
    public String readOrCreate(String name, Supplier<String> first) throws IOException {
        Optional<String> existing = read(name);
        if (existing.isPresent()) {
            return existing.get();
        }
        String content = first.get();
        write(name, content);
        return content;
    }

    /** Replaces a file in one step. Only its owner can read it. */
    public void write(String name, String line) throws IOException {
        Path next = Files.createTempFile(directory, name, ".new");
        Files.writeString(next, line + "\n", StandardOpenOption.SYNC);
        Files.move(next, resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void close() throws IOException {
        Files.deleteIfExists(resolve("url"));
        lock.close();
    }
}
