package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * Chunks in order, each checked, while later ones are fetched from every tier at once. Slots are taken in that order
 * too, and the last free one is left for a chunk that is due, so a reader never waits for slots that it holds itself.
 */
public final class ChunkStream implements AutoCloseable {
    private static final int READ_AHEAD = 16;
    private static final Duration SLOT_PATIENCE = Duration.ofMinutes(5);

    /** The taker releases the slot. */
    public record Fetched(ChunkRef chunk, Slot slot, Tier tier) {}

    private final JobMemory memory;
    private final ChunkFetcher fetcher;
    private final List<ChunkRef> chunks;

    /** An empty result stands for a copy in memory that turned out damaged. */
    private final Deque<CompletableFuture<Optional<Fetched>>> ahead = new ArrayDeque<>();

    private int position;

    ChunkStream(JobMemory memory, ChunkFetcher fetcher, List<ChunkRef> chunks) {
        this.memory = memory;
        this.fetcher = fetcher;
        this.chunks = chunks;
    }

    public boolean hasNext() {
        return position < chunks.size();
    }

    /** Whether {@link #next} would return at once. */
    public boolean isReady() {
        CompletableFuture<Optional<Fetched>> first = ahead.peek();
        return first != null
                && first.state() == Future.State.SUCCESS
                && first.resultNow().isPresent();
    }

    public Fetched next() throws IOException, InterruptedException {
        readAhead();
        Optional<Fetched> fetched = Optional.empty();
        if (!ahead.isEmpty()) {
            try {
                fetched = ahead.element().get();
            } catch (ExecutionException e) {
                throw e.getCause() instanceof UncheckedIOException io ? io.getCause() : new IOException(e.getCause());
            }
            ahead.removeIf(ahead.element()::equals);
        }
        ChunkRef chunk = chunks.get(position++);
        if (fetched.isPresent()) {
            return fetched.get();
        }
        return fetch(
                chunk,
                memory.tiers()
                        .take(memory.arena(), ChunkPool.Use.RESTORE, 1, SLOT_PATIENCE)
                        .getFirst());
    }

    @Override
    public void close() {
        for (CompletableFuture<Optional<Fetched>> pending : ahead) {
            var _ = pending.thenAccept(fetched -> fetched.ifPresent(done -> done.slot.release()));
        }
        ahead.clear();
    }

    private void readAhead() throws IOException {
        Executor fetchers = memory.tiers().workers().fetchers();
        while (ahead.size() < READ_AHEAD && position + ahead.size() < chunks.size()) {
            ChunkRef chunk = chunks.get(position + ahead.size());
            Slot local = memory.borrow(chunk);
            if (local != null) {
                ahead.add(CompletableFuture.supplyAsync(
                        () -> Optional.of(new Fetched(chunk, local, Tier.MEMORY))
                                .filter(_ -> memory.check(chunk, local)),
                        fetchers));
                continue;
            }
            Slot slot = takeAllButLast();
            if (slot == null) {
                return;
            }
            ahead.add(CompletableFuture.supplyAsync(() -> Optional.of(fetchUnchecked(chunk, slot)), fetchers));
        }
    }

    private @Nullable Slot takeAllButLast() throws IOException {
        List<Slot> two = memory.arena().tryTake(ChunkPool.Use.RESTORE, 2);
        if (two == null) {
            return null;
        }
        two.getLast().release();
        return two.getFirst();
    }

    private Fetched fetchUnchecked(ChunkRef chunk, Slot slot) {
        try {
            return fetch(chunk, slot);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Fetched fetch(ChunkRef chunk, Slot slot) throws IOException {
        try {
            return new Fetched(chunk, slot, fetcher.fetch(chunk, slot));
        } catch (IOException | RuntimeException e) {
            slot.release();
            throw e;
        }
    }
}
