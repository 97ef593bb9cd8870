package dev.belay.service.store;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;

/**
 * A file that is written under a name of its own, and gets its real one once it is whole and synced. What has been
 * appended is synced meanwhile, so that the disk works while the writer does, and the commit has little left to wait for.
 */
final class FileUpload implements Store.Upload {
    /** Large enough that the disk's cache flush after each is a small part of the time. */
    private static final long SYNC_BYTES = 32 << 20;

    /** The writer waits when it is this far ahead of the sync under way: dirty pages are memory that the job cannot have. */
    private static final long MAX_AHEAD_BYTES = 256 << 20;

    private final Path root;
    private final Path target;
    private final Path partial;
    private final FileChannel file;
    private CompletableFuture<Void> syncing = CompletableFuture.completedFuture(null);
    private long ahead;

    FileUpload(Path root, Path target) throws IOException {
        this.root = root;
        this.target = target;
        this.partial = target.resolveSibling(target.getFileName() + "." + UUID.randomUUID() + ".part");
        Files.createDirectories(directoryOf(target));
        this.file = FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    }

    @Override
    public void append(ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            ahead += file.write(bytes);
        }
        if (ahead >= (syncing.isDone() ? SYNC_BYTES : MAX_AHEAD_BYTES)) {
            awaitSync();
            startSync();
        }
    }

    @Override
    public void commit() throws IOException {
        awaitSync();
        file.force(true);
        file.close();
        // A rename would replace a file of that name, and a look beforehand would leave a gap.
        try {
            Files.createLink(target, partial);
        } catch (FileAlreadyExistsException e) {
            // NFS says this when it repeats a request that had succeeded.
            if (!Files.isSameFile(target, partial)) {
                throw e;
            }
        }
        Files.deleteIfExists(partial);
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

    static Path directoryOf(Path path) {
        return Objects.requireNonNull(path.getParent());
    }

    static void sync(Path directory) throws IOException {
        try (FileChannel channel = FileChannel.open(directory)) {
            channel.force(true);
        }
    }

    private void startSync() {
        var done = new CompletableFuture<Void>();
        Thread.ofPlatform().name("belay-sync").daemon().start(() -> {
            try {
                file.force(false);
                done.complete(null);
            } catch (IOException e) {
                done.completeExceptionally(e);
            }
        });
        syncing = done;
        ahead = 0;
    }

    /** Linux reports a lost write to one sync only, so the next one's success proves nothing: a failure stays. */
    private void awaitSync() throws IOException {
        try {
            syncing.join();
        } catch (CompletionException e) {
            throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }
}
