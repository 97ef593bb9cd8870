package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.rank.Move;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.tier.Fetched;
import dev.belay.service.cluster.Tier;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Has a rank copy checked chunks into its memory, a few at a time, while the next are being checked. */
final class Delivery implements AutoCloseable {
    /** Enough to make a round trip to the rank cheap, and little enough to be in the cache still after its check. */
    private static final int BATCH_CHUNKS = 4;

    private static final int CHUNKS_AHEAD = 12;

    private record Batch(CompletableFuture<?> copied, int chunks) {}

    private final RankConnection connection;
    private final Deque<Batch> copying = new ArrayDeque<>();
    private final List<Fetched> chunks = new ArrayList<>();
    private final List<Move> moves = new ArrayList<>();
    private @Nullable SlotArena arena;

    Delivery(RankConnection connection) {
        this.connection = connection;
    }

    /** Holds the chunk until the rank has copied from it. In the moves, the arena's offsets count from the chunk's start. */
    void add(Fetched chunk, List<Move> fromChunk) throws IOException, InterruptedException {
        Slot slot = chunk.slot();
        if (slot != null && arena != null && !slot.arena().equals(arena)) {
            dispatch();
        }
        arena = slot == null ? arena : slot.arena();
        chunks.add(chunk.retain());
        for (Move move : fromChunk) {
            long from = slot == null ? Move.ZEROS : slot.offset() + move.arenaOffset();
            new Move(move.region(), move.regionOffset(), from, move.bytes()).appendTo(moves);
        }
        // A chunk from another tier goes at once: the next one may be waiting for its slot.
        if (chunks.size() == BATCH_CHUNKS || chunk.tier() != Tier.MEMORY) {
            dispatch();
            awaitCopies(CHUNKS_AHEAD);
        }
    }

    /** Returns once the rank has it all. */
    void finish() throws IOException, InterruptedException {
        dispatch();
        awaitCopies(0);
    }

    @Override
    public void close() {
        chunks.forEach(Fetched::release);
    }

    private void dispatch() {
        if (!chunks.isEmpty()) {
            List<Fetched> held = List.copyOf(chunks);
            copying.add(new Batch(
                    connection.copyIn(arena, moves).whenComplete((_, _) -> held.forEach(Fetched::release)),
                    held.size()));
            chunks.clear();
            moves.clear();
            arena = null;
        }
    }

    private void awaitCopies(int mayRemain) throws IOException, InterruptedException {
        while (copying.stream().mapToInt(Batch::chunks).sum() > mayRemain) {
            try {
                copying.remove().copied.get();
            } catch (ExecutionException e) {
                throw new IOException(
                        Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
            }
        }
    }
}
