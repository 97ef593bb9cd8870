package dev.belay.dataplane.pool;

import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.sys.SharedMemory;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The quota of slots on one node. Each {@link Use} has a reserve that the others cannot take, so a full pool slows
 * work down and never deadlocks it. Spare slots count as room: they are given up to whoever needs it.
 */
public final class ChunkPool implements AutoCloseable {
    public static final int SLOT_BYTES = 1 << 20;
    public static final long MIN_BYTES = 32L * SLOT_BYTES;
    public static final long MAX_BYTES = 4L << 40;

    private static final int RESERVE_MAX_SLOTS = 32;
    private static final Logger LOG = LoggerFactory.getLogger(ChunkPool.class);

    public enum Use {
        /** A rank's image, kept in memory. */
        CAPTURE,
        /** A copy of another node's image. */
        REPLICA,
        /** A rank's bytes on their way to the store, when the image does not fit. */
        DRAIN,
        /** Bytes on their way to a reader. */
        RESTORE
    }

    /** Makes memory a source and a destination of reads. */
    public interface Registrar {
        Region register(MemorySegment memory) throws IOException;
    }

    public record Usage(long limitBytes, long spareBytes, long highWaterBytes, Map<Use, Long> takenBytes) {
        public long usedBytes() {
            return takenBytes.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    private final int limit;
    private final int reserve;
    private final Registrar registrar;
    private final CopyGate gate = new CopyGate();
    private final Thread keeper =
            Thread.ofPlatform().name("belay-pool").daemon().unstarted(this::keep);
    private final Map<Use, Integer> taken = new EnumMap<>(Use.class);
    private final Set<Arena> arenas = new LinkedHashSet<>();

    /** Slots that have pages, or have been promised them. */
    private int populated;

    private int highWater;

    private ChunkPool(int limit, Registrar registrar) {
        this.limit = limit;
        this.reserve = Math.min(RESERVE_MAX_SLOTS, limit / 16);
        this.registrar = registrar;
        for (Use use : Use.values()) {
            taken.put(use, 0);
        }
    }

    public static ChunkPool start(long bytes, Registrar registrar) {
        if (bytes < MIN_BYTES || bytes > MAX_BYTES) {
            throw new IllegalArgumentException("the pool must have 32 MiB to 4 TiB, not " + bytes + " bytes");
        }
        ChunkPool pool = new ChunkPool((int) (bytes / SLOT_BYTES), registrar);
        pool.keeper.start();
        return pool;
    }

    /** {@code onReady} hears of each slot that is faulted in ahead of need. It must not block. */
    public Arena open(String name, Consumer<Slot> onReady) throws IOException {
        // Slots that are being given up keep their offsets for a moment, hence twice the limit.
        Arena arena = new Arena(this, SharedMemory.create(name, 2L * limit * SLOT_BYTES), onReady);
        synchronized (this) {
            arenas.add(arena);
        }
        return arena;
    }

    public CopyGate gate() {
        return gate;
    }

    /** How many slots each use can always have. */
    public int reserve() {
        return reserve;
    }

    /** How many slots one use can have when the others have none. */
    public int capacity() {
        return limit - (Use.values().length - 1) * reserve;
    }

    public synchronized int room(Use use) {
        int room = limit;
        for (Map.Entry<Use, Integer> other : taken.entrySet()) {
            room -= other.getKey() == use ? other.getValue() : Math.max(reserve, other.getValue());
        }
        return room;
    }

    /** Waits until a slot comes back, or for this long. */
    public synchronized void awaitRoom(Use use, int count, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (long left; room(use) < count && (left = deadline - System.nanoTime()) > 0; ) {
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
    }

    public synchronized Usage usage() {
        Map<Use, Long> bytes = new EnumMap<>(Use.class);
        taken.forEach((use, slots) -> bytes.put(use, bytes(slots)));
        return new Usage(bytes(limit), bytes(populated - takenInAll()), bytes(highWater), bytes);
    }

    @Override
    public void close() {
        keeper.interrupt();
    }

    @Nullable
    List<Slot> tryTake(Arena arena, Use use, int count) throws IOException {
        List<Slot> slots = new ArrayList<>(count);
        List<Slot> givenUp = new ArrayList<>();
        Deque<Integer> toPopulate = new ArrayDeque<>();
        synchronized (this) {
            if (arena.closed) {
                throw new IOException("the arena is closed");
            }
            if (room(use) < count) {
                return null;
            }
            charge(arena, use, count);
            while (slots.size() < count && !arena.spare.isEmpty()) {
                slots.add(hand(arena.spare.removeFirst(), use));
            }
            while (slots.size() + toPopulate.size() < count) {
                toPopulate.add(arena.claimIndex());
                // With no spare slot to give up, the keeper is just making or ending the one that is over the limit.
                Optional<Arena> donor = populated < limit ? Optional.empty() : richest();
                donor.ifPresentOrElse(other -> givenUp.add(other.spare.removeLast()), () -> populated++);
            }
            notifyAll();
        }
        givenUp.forEach(this::discard);
        try {
            for (; !toPopulate.isEmpty(); toPopulate.removeFirst()) {
                slots.add(hand(populate(arena, toPopulate.getFirst()), use));
            }
        } catch (IOException e) {
            synchronized (this) {
                charge(arena, use, -toPopulate.size());
                toPopulate.forEach(index -> unclaim(arena, index));
            }
            slots.forEach(Slot::release);
            throw e;
        }
        slots.sort(Comparator.comparingInt(Slot::index));
        return slots;
    }

    synchronized void giveBack(Slot slot) {
        charge(slot.arena(), slot.use, -1);
        slot.arena().spare.add(slot);
        notifyAll();
    }

    synchronized void aim(Arena arena, Arena.Aim aim, boolean close) {
        if (!arena.closed && (close || !aim.equals(arena.aim))) {
            arena.aim = aim;
            arena.closed = close;
            notifyAll();
        }
    }

    /** Faults slots in and gives them up, one at a time, so that nobody who waits has to. */
    private void keep() {
        try {
            while (true) {
                Runnable chore;
                synchronized (this) {
                    while ((chore = nextChore()) == null) {
                        wait();
                    }
                }
                gate.await();
                chore.run();
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private @Nullable Runnable nextChore() {
        Arena neediest = null;
        for (Arena arena : arenas) {
            if (arena.surplus() > 0) {
                Slot slot = arena.spare.removeLast();
                populated--;
                return () -> discard(slot);
            }
            if (arena.closed && arena.occupied.isEmpty()) {
                arenas.remove(arena);
                return arena.memory::close;
            }
            if (arena.shortfall() > 0 && (neediest == null || readiness(arena) < readiness(neediest))) {
                neediest = arena;
            }
        }
        if (neediest == null || populated >= capacity()) {
            return null;
        }
        Arena arena = neediest;
        int index = arena.claimIndex();
        populated++;
        return () -> makeSpare(arena, index);
    }

    private void makeSpare(Arena arena, int index) {
        try {
            Slot slot = populate(arena, index);
            synchronized (this) {
                arena.spare.add(slot);
            }
            arena.onReady.accept(slot);
        } catch (IOException e) {
            LOG.warn("Cannot make slots ready ahead of a capture: {}", e.getMessage());
            synchronized (this) {
                unclaim(arena, index);
                arena.aim = new Arena.Aim(0, 0, arena.aim.mostSpare());
            }
        }
    }

    private Slot populate(Arena arena, int index) throws IOException {
        try {
            arena.memory.populate(bytes(index), SLOT_BYTES);
            return new Slot(
                    arena, index, registrar.register(arena.memory.segment().asSlice(bytes(index), SLOT_BYTES)));
        } catch (IOException e) {
            arena.memory.discard(bytes(index), SLOT_BYTES);
            throw e;
        }
    }

    private void discard(Slot slot) {
        slot.region().close();
        try {
            slot.arena().memory.discard(slot.offset(), SLOT_BYTES);
        } catch (IOException e) {
            LOG.warn("Cannot give a slot's pages back: {}", e.getMessage());
        }
        synchronized (this) {
            slot.arena().occupied.clear(slot.index());
            notifyAll();
        }
    }

    private void unclaim(Arena arena, int index) {
        arena.occupied.clear(index);
        populated--;
        notifyAll();
    }

    private void charge(Arena arena, Use use, int slots) {
        taken.merge(use, slots, Integer::sum);
        arena.taken += slots;
        highWater = Math.max(highWater, takenInAll());
    }

    private int takenInAll() {
        int sum = 0;
        for (int slots : taken.values()) {
            sum += slots;
        }
        return sum;
    }

    private Optional<Arena> richest() {
        return arenas.stream()
                .filter(arena -> !arena.spare.isEmpty())
                .max(Comparator.comparingDouble(ChunkPool::readiness));
    }

    private static double readiness(Arena arena) {
        return arena.spare.size() / (arena.aim.mostSpare() + 1.0);
    }

    private synchronized Slot hand(Slot slot, Use use) {
        slot.use = use;
        slot.holders.set(1);
        return slot;
    }

    private static long bytes(int slots) {
        return (long) slots * SLOT_BYTES;
    }
}
