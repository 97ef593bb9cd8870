package dev.belay.service.store;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.HeadObjectResponse;

/**
 * A prefix in a bucket, and the requests that the parts of an {@link S3Store} share.
 *
 * @param root empty, or ending in a slash
 */
record S3Bucket(S3Client client, String name, String root) {
    /** In an object's metadata. A writer whose reply was lost knows its own work by it. */
    private static final String WRITER = "belay-writer";

    /** The name in the bucket of a key, or of a prefix. */
    String object(String key) throws IOException {
        if (!isPlain(key)) {
            throw new IOException("the key " + key + " leads outside the store");
        }
        return root + key;
    }

    static boolean isPlain(String path) {
        return !path.isEmpty() && !("/" + path).matches(".*(//|/\\.\\.?(/|$)).*");
    }

    /**
     * Makes a request, with its retries. It runs on a virtual thread, because only there does an interrupt end a wait
     * on a socket. It may outlive an interrupted caller for a moment, so it must not touch the caller's memory.
     */
    <T> T call(String key, Function<S3Client, T> request) throws IOException {
        return await(key, start(() -> request.apply(client)));
    }

    static <T> Future<T> start(Callable<T> work) {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.ofVirtual().name("belay-s3").start(task);
        return task;
    }

    static <T> T await(String key, Future<T> task) throws IOException {
        try {
            return task.get();
        } catch (InterruptedException e) {
            task.cancel(true);
            throw interrupted(key);
        } catch (ExecutionException e) {
            throw switch (e.getCause()) {
                case IOException failure -> failure;
                case RuntimeException failure -> S3Failures.translate(key, failure);
                case null, default -> new IOException("a request for " + key + " failed", e);
            };
        }
    }

    static InterruptedIOException interrupted(String key) {
        Thread.currentThread().interrupt();
        return new InterruptedIOException("interrupted at " + key);
    }

    HeadObjectResponse head(String key) throws IOException {
        String object = object(key);
        return call(key, s3 -> s3.headObject(head -> head.bucket(name).key(object)));
    }

    /** The metadata for one write: a name that no other has, which begins with the prefix. */
    static Map<String, String> newWriter(String prefix) {
        return Map.of(WRITER, prefix + UUID.randomUUID());
    }

    static String writerOf(HeadObjectResponse object) {
        return object.metadata().entrySet().stream()
                .filter(entry -> entry.getKey().equalsIgnoreCase(WRITER))
                .map(Map.Entry::getValue)
                .findAny()
                .orElse("");
    }

    /** Writes a new key in one request. */
    void putNew(String key, RequestBody body) throws IOException {
        String object = object(key);
        Map<String, String> writer = newWriter("");
        try {
            call(
                    key,
                    s3 -> s3.putObject(
                            put -> put.bucket(name).key(object).metadata(writer).ifNoneMatch("*"), body));
        } catch (FileAlreadyExistsException e) {
            requireWrittenBy(writer, key, e);
        }
    }

    /** The retry of a write that had succeeded is refused, and that refusal is no failure. */
    void requireWrittenBy(Map<String, String> writer, String key, IOException refusal) throws IOException {
        try {
            if (writer.containsValue(writerOf(head(key)))) {
                return;
            }
        } catch (NoSuchFileException e) {
            refusal.addSuppressed(e);
        }
        throw refusal;
    }
}
