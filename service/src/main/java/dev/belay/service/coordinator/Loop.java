package dev.belay.service.coordinator;

import dev.belay.service.config.Role;
import dev.belay.service.web.Problems;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/**
 * The thread that owns the coordinator's state, so that none of it needs a lock. It waits only for the catalog; the
 * store is left to other threads.
 */
@Component
@Profile(Role.COORDINATOR)
public final class Loop implements Executor, AutoCloseable {
    private static final Duration CALL_PATIENCE = Duration.ofSeconds(60);
    private static final Logger LOG = LoggerFactory.getLogger(Loop.class);

    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
            1,
            Thread.ofPlatform().name("belay-coordinator").daemon().factory(),
            new ThreadPoolExecutor.DiscardPolicy());
    private final ExecutorService slowWork = Executors.newCachedThreadPool(
            Thread.ofPlatform().name("belay-store-", 0).daemon().factory());

    private final Optional<CatalogLock> lock;

    Loop(Optional<CatalogLock> lock) {
        this.lock = lock;
        thread.setRemoveOnCancelPolicy(true);
    }

    /** Work that may block on the store. */
    public interface SlowWork {
        void run() throws IOException;
    }

    @Override
    public void execute(Runnable work) {
        thread.execute(logged(work));
    }

    public Future<?> after(long nanos, Runnable work) {
        return thread.schedule(logged(work), nanos, TimeUnit.NANOSECONDS);
    }

    /** Runs the work on the loop, and waits for its result or its exception. */
    public <T> T call(Supplier<T> work) {
        CompletableFuture<T> result = CompletableFuture.supplyAsync(work, this);
        try {
            return result.get(CALL_PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e.getCause());
        } catch (InterruptedException | TimeoutException e) {
            result.cancel(false);
            throw Problems.unavailable("the coordinator is stalled or ending; is its catalog's disk slow?");
        }
    }

    public void run(Runnable work) {
        call(() -> {
            work.run();
            return work;
        });
    }

    /**
     * Returns only if no other coordinator had taken over when it was called. What was listed in the store before
     * that is then not another's work. Any thread may call it.
     */
    public void confirmTenure() {
        lock.ifPresent(CatalogLock::confirm);
    }

    /** Runs the work on another thread, and then hands its failure, if any, to the loop. */
    public void offload(SlowWork work, Consumer<Optional<IOException>> onEnd) {
        slowWork.execute(() -> {
            try {
                work.run();
                execute(() -> onEnd.accept(Optional.empty()));
            } catch (IOException e) {
                execute(() -> onEnd.accept(Optional.of(e)));
            } catch (RuntimeException e) {
                execute(() -> onEnd.accept(Optional.of(new IOException(e))));
            }
        });
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }

    private Runnable logged(Runnable work) {
        return () -> {
            try {
                lock.ifPresent(CatalogLock::require);
                work.run();
            } catch (RuntimeException e) {
                LOG.error("The coordinator failed at a step", e);
            }
        };
    }
}
