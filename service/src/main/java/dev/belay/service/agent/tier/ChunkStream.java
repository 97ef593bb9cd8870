package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;

/**
 * Chunks in order, each checked, while later ones are fetched from every tier at once. Slots are taken in that order
 * too, and the last free one is left for a chunk that is due, so a reader never waits for slots that it holds itself.
 */
final class ChunkStream implements AutoCloseable {
    private static final int READ_AHEAD = 16;
    private static final Duration SLOT_PATIENCE = Duration.ofMinutes(5);
    private static final Duration CHUNK_PATIENCE = Duration.ofMinutes(2);

    private final JobMemory memory;
    private final ChunkFetcher fetcher;
    private final List<ChunkRef> chunks;

    /** By position. Chunks in this node's memory are not here: checking one is quicker than handing it to a thread. */
    private final Map<Integer, CompletableFuture<Fetched>> ahead = new HashMap<>();

    private int position;
    private int looked;

    ChunkStream(JobMemory memory, ChunkFetcher fetcher, List<ChunkRef> chunks) {
        this.memory = memory;
        this.fetcher = fetcher;
        this.chunks = chunks;
    }

    boolean hasNext() {
        return position < chunks.size();
    }

    Fetched next() throws IOException, InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        readAhead();
        ChunkRef chunk = chunks.get(position);
        if (!ahead.containsKey(position)) {
            Slot local = chunk.isZeros() ? null : memory.borrowSound(chunk);
            if (local != null || chunk.isZeros()) {
                position++;
                return new Fetched(chunk, local, Tier.MEMORY);
            }
            fetch(
                    position,
                    memory.tiers()
                            .take(memory.arena(), ChunkPool.Use.RESTORE, 1, SLOT_PATIENCE)
                            .getFirst());
        }
        Fetched fetched = await(Objects.requireNonNull(ahead.get(position)));
        var _ = ahead.remove(position++);
        return fetched;
    }

    @Override
    public void close() {
        for (CompletableFuture<Fetched> pending : ahead.values()) {
            var _ = pending.thenAccept(Fetched::release);
        }
        ahead.clear();
    }

    private Fetched await(CompletableFuture<Fetched> pending) throws IOException, InterruptedException {
        try {
            return pending.get(CHUNK_PATIENCE.toSeconds(), TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof UncheckedIOException io ? io.getCause() : new IOException(e.getCause());
        } catch (TimeoutException e) {
            throw new UnreadableException(
                    UnreadableException.Why.STORE_UNREACHABLE,
                    "store " + memory.tiers().store() + " gave no chunk for " + CHUNK_PATIENCE.toSeconds() + " s");
        }
    }

    /** It looks further as the reader goes on, so the first chunk comes soon, and a reader that wants one gets one. */
    private void readAhead() throws IOException {
        int end = Math.min(chunks.size(), position + Math.min(READ_AHEAD, 1 + 4 * position));
        for (looked = Math.max(looked, position); looked < end; looked++) {
            if (!memory.has(chunks.get(looked))) {
                List<Slot> slot = memory.arena().room(ChunkPool.Use.RESTORE) > 1
                        ? memory.arena().tryTake(ChunkPool.Use.RESTORE, 1)
                        : null;
                if (slot == null) {
                    return;
                }
                fetch(looked, slot.getFirst());
            }
        }
    }

    private void fetch(int at, Slot slot) {
        ChunkRef chunk = chunks.get(at);
        Supplier<Fetched> work = () -> {
            try {
                return new Fetched(chunk, slot, fetcher.fetch(chunk, slot));
            } catch (IOException | RuntimeException e) {
                slot.release();
                throw e instanceof IOException io ? new UncheckedIOException(io) : (RuntimeException) e;
            }
        };
        ahead.put(
                at, CompletableFuture.supplyAsync(work, memory.tiers().workers().fetchers()));
    }
}
