package dev.belay.dataplane.pool;

import java.io.IOException;
import java.time.Duration;
import java.util.BitSet;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One sparse memory file whose slots are faulted in as they are needed. A mapping cannot be revoked, so an arena's
 * pages never go to another: the pool recycles its quota, not its pages.
 */
public final class SlotArena implements AutoCloseable {
    static final int SLOTS_PER_HUGE_PAGE = 2;

    final ChunkPool pool;
    final ArenaMemory memory;
    final Consumer<Slot> onReady;

    // Guarded by the pool.
    final NavigableSet<Slot> spare = new TreeSet<>(Comparator.comparingInt(Slot::index));
    final BitSet occupied = new BitSet();
    final Map<ChunkPool.Use, Integer> takenFor = new EnumMap<>(ChunkPool.Use.class);
    int taken;
    int coming;
    Aim aim = Aim.NOTHING;
    boolean closed;

    @Nullable
    Share share;

    /**
     * How many slots the pool should keep faulted in for an arena, as far as its room allows.
     *
     * @param leastSpare spare slots to have ready
     * @param leastTotal slots to have, taken and spare together
     * @param mostSpare spare slots beyond this many are given up
     */
    public record Aim(int leastSpare, int leastTotal, int mostSpare) {
        public static final Aim NOTHING = new Aim(0, 0, 0);
    }

    SlotArena(ChunkPool pool, ArenaMemory memory, Consumer<Slot> onReady) {
        this.pool = pool;
        this.memory = memory;
        this.onReady = onReady;
    }

    /** Valid while the arena is open or one of its slots is held. */
    public int descriptor() {
        return memory.descriptor();
    }

    /** All of these slots in the order of their offsets, or null if the pool has no room for them. */
    public @Nullable List<Slot> tryTake(ChunkPool.Use use, int count) throws IOException {
        return pool.tryTake(this, use, count);
    }

    /** Counts its slots against a share from now on, or with null against none. It keeps those that it has. */
    public void limitTo(@Nullable Share next) {
        synchronized (pool) {
            share = next;
        }
    }

    /** How many slots it could take now. */
    public int room(ChunkPool.Use use) {
        return pool.room(this, use);
    }

    /** How many slots it could keep if nobody else had any. */
    public int capacity() {
        return pool.capacity(this);
    }

    /** Waits until there is room for this many slots, or for this long. */
    public void awaitRoom(ChunkPool.Use use, int count, Duration patience) throws InterruptedException {
        synchronized (pool) {
            Monitors.await(pool, () -> room(use) >= count, patience);
        }
    }

    public void aim(Aim aim) {
        pool.aim(this, aim, false);
    }

    /** Slots that are held stay valid; the file goes with the last of them. */
    @Override
    public void close() {
        pool.aim(this, Aim.NOTHING, true);
    }

    int shortfall() {
        int wanted = Math.min(aim.mostSpare, Math.max(aim.leastSpare, aim.leastTotal - taken));
        return wanted - spare.size() - coming;
    }

    double readiness() {
        return (spare.size() + coming) / (aim.mostSpare + 1.0);
    }

    int surplus() {
        return spare.size() - aim.mostSpare;
    }

    /** The last spare slot, with the other half of its huge page if that is not wanted either. */
    List<Slot> removeSurplus() {
        Slot last = spare.removeLast();
        boolean both = surplus() > 0 && spare.getLast().index() == (last.index() ^ 1);
        return both ? List.of(spare.removeLast(), last) : List.of(last);
    }

    /** Occupies the first free run of this many slots that begins at a multiple of that number. */
    int claim(int count) {
        int first = occupied.nextClearBit(0);
        while (first % count != 0 || !occupied.get(first, first + count).isEmpty()) {
            first = occupied.nextClearBit(first + 1);
        }
        occupied.set(first, first + count);
        return first;
    }
}
