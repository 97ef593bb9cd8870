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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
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

    /** By position. Chunks in this node's memory are not here: checking one is quicker than handing it to a thread. */
    private final Map<Integer, CompletableFuture<Fetched>> ahead = new HashMap<>();

    private int position;
    private int looked;

    ChunkStream(JobMemory memory, ChunkFetcher fetcher, List<ChunkRef> chunks) {
        this.memory = memory;
        this.fetcher = fetcher;
        this.chunks = chunks;
    }

    public boolean hasNext() {
        return position < chunks.size();
    }

    /** Whether {@link #next} needs no other tier. */
    public boolean isReady() {
        CompletableFuture<Fetched> pending = ahead.get(position);
        return pending == null ? memory.has(chunks.get(position)) : pending.isDone();
    }

    public Fetched next() throws IOException, InterruptedException {
        readAhead();
        ChunkRef chunk = chunks.get(position);
        CompletableFuture<Fetched> pending = ahead.get(position);
        Fetched fetched = pending == null ? obtain(chunk) : await(pending);
        var _ = ahead.remove(position++);
        return fetched;
    }

    @Override
    public void close() {
        for (CompletableFuture<Fetched> pending : ahead.values()) {
            var _ = pending.thenAccept(fetched -> fetched.slot.release());
        }
        ahead.clear();
    }

    private Fetched obtain(ChunkRef chunk) throws IOException, InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        Slot local = memory.borrowSound(chunk);
        return local != null
                ? new Fetched(chunk, local, Tier.MEMORY)
                : fetch(
                        chunk,
                        memory.tiers()
                                .take(memory.arena(), ChunkPool.Use.RESTORE, 1, SLOT_PATIENCE)
                                .getFirst());
    }

    private static Fetched await(CompletableFuture<Fetched> pending) throws IOException, InterruptedException {
        try {
            return pending.get();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof UncheckedIOException io ? io.getCause() : new IOException(e.getCause());
        }
    }

    private void readAhead() throws IOException {
        for (looked = Math.max(looked, position); looked < Math.min(chunks.size(), position + READ_AHEAD); looked++) {
            ChunkRef chunk = chunks.get(looked);
            if (!memory.has(chunk)) {
                Slot slot = takeAllButLast();
                if (slot == null) {
                    return;
                }
                ahead.put(
                        looked,
                        CompletableFuture.supplyAsync(
                                () -> fetchUnchecked(chunk, slot),
                                memory.tiers().workers().fetchers()));
            }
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
