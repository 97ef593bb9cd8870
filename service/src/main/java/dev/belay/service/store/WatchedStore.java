package dev.belay.service.store;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A store that knows when writing to it fails or hangs. A full or frozen file system still answers reads. */
public final class WatchedStore implements Store {
    private static final Duration STALL = Duration.ofSeconds(30);

    /** Longer than the wait between two tries of a flush. */
    private static final Duration FAILURE_LASTS = Duration.ofSeconds(15);

    private record Failure(String cause, long at) {}

    private interface Write<T> {
        T run() throws IOException;
    }

    private final Store store;
    private final Map<Thread, Long> writingSince = new ConcurrentHashMap<>();
    private final AtomicLong failures = new AtomicLong();
    private volatile @Nullable Failure lastFailure;

    public WatchedStore(Store store) {
        this.store = store;
    }

    /** Why writes do not get through just now; null if they do, as far as is known. */
    public @Nullable String trouble() {
        long now = System.nanoTime();
        Failure failure = lastFailure;
        if (writingSince.values().stream().anyMatch(since -> now - since > STALL.toNanos())) {
            return "store " + store + " has not answered a write for more than " + STALL.toSeconds() + " s";
        }
        return failure != null && now - failure.at < FAILURE_LASTS.toNanos() ? failure.cause : null;
    }

    public long failures() {
        return failures.get();
    }

    @Override
    public Upload create(String key) throws IOException {
        Upload upload = watch(() -> store.create(key));
        return new Upload() {
            @Override
            public void append(ByteBuffer bytes) throws IOException {
                watch(() -> {
                    upload.append(bytes);
                    return key;
                });
            }

            @Override
            public void commit() throws IOException {
                watch(() -> {
                    upload.commit();
                    return key;
                });
            }

            @Override
            public void close() throws IOException {
                upload.close();
            }
        };
    }

    @Override
    public byte[] get(String key) throws IOException {
        return store.get(key);
    }

    @Override
    public void read(String key, long offset, ByteBuffer into) throws IOException {
        store.read(key, offset, into);
    }

    @Override
    public String stamp(String key) throws IOException {
        return store.stamp(key);
    }

    @Override
    public List<String> list(String prefix) throws IOException {
        return store.list(prefix);
    }

    @Override
    public void delete(Collection<String> keys) throws IOException {
        store.delete(keys);
    }

    @Override
    public void deleteAll(String prefix, Runnable fence) throws IOException {
        store.deleteAll(prefix, fence);
    }

    @Override
    public @Nullable Closeable tryClaim(long claimant) throws IOException {
        return store.tryClaim(claimant);
    }

    @Override
    public String explain(IOException failure) {
        return store.explain(failure);
    }

    @Override
    public String toString() {
        return store.toString();
    }

    private <T> T watch(Write<T> write) throws IOException {
        Thread thread = Thread.currentThread();
        writingSince.put(thread, System.nanoTime());
        try {
            return write.run();
        } catch (IOException e) {
            // A write that was called off says nothing of the store.
            if (!thread.isInterrupted()) {
                failures.incrementAndGet();
                lastFailure = new Failure(store.explain(e), System.nanoTime());
            }
            throw e;
        } finally {
            writingSince.remove(thread);
        }
    }
}
