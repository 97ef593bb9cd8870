package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.agent.rank.Move;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.tier.Filled;
import dev.belay.service.agent.tier.ImageWriter;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.config.Durations;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Passes state that does not fit in the pool through a few slots to the store, while the rank waits. */
final class Drain {
    /** A slow store slows the rank down. One that has stopped must not stop it too. */
    static final Duration STALL = Duration.ofSeconds(60);

    static final String STALLED =
            "the pool has no room for its state, and the store took none of it for " + Durations.format(STALL);

    private final Tiers tiers;
    private final RankConnection connection;
    private final SlotArena arena;
    private final RegionLayout layout;

    /** Open once the rank has been sent its last copy, or is let go. No copy may follow its result. */
    private final CountDownLatch rankFree = new CountDownLatch(1);

    private final AtomicInteger written = new AtomicInteger();

    Drain(Tiers tiers, RankConnection connection, SlotArena arena, RegionLayout layout) {
        this.tiers = tiers;
        this.connection = connection;
        this.arena = arena;
        this.layout = layout;
    }

    /** On the capture's thread, which the store may hold for ever. */
    void run(ImageWriter writer, Duration patience) throws IOException, InterruptedException {
        int window = tiers.pool().reserve() / 2;
        for (int first = 0; first < layout.chunks(); first += window) {
            List<Slot> slots =
                    tiers.take(arena, ChunkPool.Use.DRAIN, Math.min(window, layout.chunks() - first), patience);
            try {
                // Not interruptible: a rank that is stopped in mid-copy would go on to write over the slots' next use.
                copyOut(layout.moves(first, slots), first + window >= layout.chunks())
                        .join();
                for (Filled slot : layout.filled(first, slots)) {
                    writer.drain(slot);
                    written.incrementAndGet();
                }
            } finally {
                slots.forEach(Slot::release);
            }
        }
    }

    /** On the rank's thread. Returns false if it gave up on the store. */
    boolean awaitRank() throws InterruptedException {
        try {
            for (int seen = written.get(); !rankFree.await(STALL.toSeconds(), TimeUnit.SECONDS); seen = written.get()) {
                if (written.get() == seen) {
                    return false;
                }
            }
            return true;
        } finally {
            synchronized (this) {
                letRankGo();
            }
        }
    }

    /** Does not block. */
    void letRankGo() {
        rankFree.countDown();
    }

    private synchronized CompletableFuture<?> copyOut(List<Move> moves, boolean last) throws InterruptedIOException {
        if (rankFree.getCount() == 0) {
            throw new InterruptedIOException("the rank has been let go");
        }
        CompletableFuture<?> copied = connection.copyOut(moves);
        if (last) {
            letRankGo();
        }
        return copied;
    }
}
