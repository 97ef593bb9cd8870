package dev.belay.service.agent.tier;

import dev.belay.service.checkpoint.ChunkRef;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The threads that hash, check and move chunks, so that neither a rank nor the data plane thread has to. */
public final class Workers implements AutoCloseable {
    /** The job owns the cores. A few hash faster than any network or store takes the result. */
    private static final int HASHERS = Math.clamp(Runtime.getRuntime().availableProcessors() / 4, 2, 8);

    private static final int FETCHERS = 32;
    private static final int PULLS_PER_IMAGE = 8;
    private static final int WARM_UP_CHUNKS = 64;
    private static final Duration WARM_UP_LIMIT = Duration.ofSeconds(1);

    private final ExecutorService hashers = pool("belay-hash-", HASHERS);
    private final ExecutorService fetchers = pool("belay-fetch-", FETCHERS);
    private final ExecutorService background = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("belay-work-", 0).daemon().factory());

    /**
     * The hash is fifty times slower until it is compiled, and a first checkpoint leaves the compiler no core. So it is
     * run now, on chunks of the lengths that it will meet.
     */
    public void warmUp() {
        hashers.execute(() -> {
            long deadline = System.nanoTime() + WARM_UP_LIMIT.toNanos();
            try (Arena arena = Arena.ofShared()) {
                MemorySegment chunk = arena.allocate(ChunkRef.MAX_LENGTH).fill((byte) 1);
                for (int i = 0; i < WARM_UP_CHUNKS && deadline - System.nanoTime() > 0; i++) {
                    var _ = ChunkRef.of(chunk.asSlice(0, 1 + 37L * i));
                    var _ = ChunkRef.of(chunk);
                }
            }
        });
    }

    interface Step {
        void run(int index) throws IOException;
    }

    void hash(int count, Step step) throws IOException {
        forEach(hashers, HASHERS, count, step);
    }

    void pull(int count, Step step) throws IOException {
        forEach(background, PULLS_PER_IMAGE, count, step);
    }

    /** For work that waits more than it computes. Its callers bound how much of it there is. */
    public Executor background() {
        return background;
    }

    Executor fetchers() {
        return fetchers;
    }

    @Override
    public void close() {
        List.of(hashers, fetchers, background).forEach(ExecutorService::shutdown);
    }

    /** Stops at the first failure, or when the caller is interrupted, but returns only when no step still runs. */
    private static void forEach(Executor executor, int lanes, int count, Step step) throws IOException {
        Thread caller = Thread.currentThread();
        AtomicInteger next = new AtomicInteger();
        AtomicReference<@Nullable Exception> failure = new AtomicReference<>();
        Runnable lane = () -> {
            try {
                for (int i; failure.get() == null && (i = next.getAndIncrement()) < count; ) {
                    if (caller.isInterrupted()) {
                        throw new InterruptedIOException("abandoned");
                    }
                    step.run(i);
                }
            } catch (IOException | RuntimeException e) {
                failure.compareAndSet(null, e);
            }
        };
        List<CompletableFuture<Void>> others = IntStream.range(0, count > 1 ? Math.min(lanes, count) : 0)
                .mapToObj(_ -> CompletableFuture.runAsync(lane, executor))
                .toList();
        if (others.isEmpty()) {
            lane.run();
        }
        others.forEach(CompletableFuture::join);
        switch (failure.get()) {
            case null -> {}
            case IOException e -> throw e;
            case Exception e -> throw new IllegalStateException(e);
        }
    }

    private static ExecutorService pool(String name, int threads) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                threads,
                threads,
                1,
                TimeUnit.MINUTES,
                new LinkedBlockingQueue<>(),
                Thread.ofPlatform().name(name, 0).daemon().factory());
        pool.allowCoreThreadTimeOut(true);
        return pool;
    }
}
