package dev.belay.service.store;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where checkpoints are durable. A key is written once, and appears whole and durable or not at all. Every method is
 * safe from any thread.
 *
 * <p>{@link NoSuchFileException} means that the store is there and the key is not. A store that cannot be reached never
 * says that, and never looks empty.
 */
public interface Store {
    long MAX_CLAIMANT = 1L << 62;
    /** A key that is being written, by one thread at a time. Closing it without a commit leaves nothing. */
    interface Upload extends Closeable {
        /** Takes all the bytes. The caller may change them once this returns. */
        void append(ByteBuffer bytes) throws IOException;

        void commit() throws IOException;
    }

    /** If the key exists, this or the commit throws {@link FileAlreadyExistsException}. */
    Upload create(String key) throws IOException;

    default void put(String key, byte[] content) throws IOException {
        try (Upload upload = create(key)) {
            upload.append(ByteBuffer.wrap(content));
            upload.commit();
        }
    }

    byte[] get(String key) throws IOException;

    /** Fills the buffer; a key that is too short is an {@link EOFException}. */
    void read(String key, long offset, ByteBuffer into) throws IOException;

    /** A short text that changes when anyone rewrites the key. It is had without reading the content. */
    String stamp(String key) throws IOException;

    /**
     * What is directly under a prefix that ends in a slash, sorted: keys, longer prefixes without their last slash, and
     * what unfinished uploads left, under names that begin with their key.
     */
    List<String> list(String prefix) throws IOException;

    /** Takes names that {@link #list} gave. Once this returns they stay deleted, so what they referred to may go too. */
    void delete(Collection<String> keys) throws IOException;

    /** Lists everything under a prefix, runs the fence, and deletes what it listed. */
    void deleteAll(String prefix, Runnable fence) throws IOException;

    /**
     * Makes this process the store's one coordinator, until the result is closed or the process ends. Null if another
     * is. Two would each take the other's new files for leftovers.
     *
     * @param claimant from 1 to {@link #MAX_CLAIMANT}. Processes that give the same one fence each other by other means,
     *     so one need not wait for another that is frozen.
     */
    @Nullable
    Closeable tryClaim(long claimant) throws IOException;

    /** Words a failure for an operator, naming the store. */
    default String explain(IOException failure) {
        String reason = switch (failure) {
            case NoSuchFileException e -> e.getFile() + " is missing";
            case AccessDeniedException e -> "no permission for " + e.getFile();
            case NotDirectoryException e -> e.getFile() + " is not a directory";
            case FileAlreadyExistsException e -> e.getFile() + " is in the way";
            default -> Objects.requireNonNullElse(failure.getMessage(), failure.toString());
        };
        return "store " + this + ": " + reason;
    }
}
