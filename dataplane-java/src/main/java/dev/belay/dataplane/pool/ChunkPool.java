package dev.belay.dataplane.pool;

import dev.belay.dataplane.fabric.Region;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The quota of slots on one node. Each {@link Use} has a reserve that the others cannot take, so a full pool slows
 * work down and never deadlocks it. Spare slots count as room: they are given up to whoever needs it.
 */
public final class ChunkPool implements AutoCloseable {
    public static final int SLOT_BYTES = 1 << 20;
    private static final int MIN_SLOTS = 32;
    public static final long MIN_BYTES = (long) MIN_SLOTS * SLOT_BYTES;
    public static final long MAX_BYTES = 4L << 40;

    private static final int RESERVE_MAX_SLOTS = 32;
    private static final int KEEPERS = Math.clamp(Runtime.getRuntime().availableProcessors() / 8, 2, 4);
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

    /** Neighbouring slots that are to be faulted in, of which the first {@code wanted} are taken and the rest spare. */
    private record Claim(int first, int count, int wanted) {}

    private final int limit;
    private final int reserve;
    private final Registrar registrar;
    private final CopyGate gate = new CopyGate();
    private final List<Thread> keepers = IntStream.range(0, KEEPERS)
            .mapToObj(i -> Thread.ofPlatform().name("belay-pool-" + i).daemon().unstarted(this::keep))
            .toList();
    private final Map<Use, Integer> taken = new EnumMap<>(Use.class);
    private final Set<SlotArena> arenas = new LinkedHashSet<>();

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
        pool.keepers.forEach(Thread::start);
        return pool;
    }

    /** {@code onReady} hears of each slot that is faulted in ahead of need. It must not block. */
    public SlotArena open(String name, Consumer<Slot> onReady) throws IOException {
        // Slots may be scattered, one to a huge page, and those that are being given up keep their offsets for a
        // moment.
        SlotArena arena = new SlotArena(this, new ArenaMemory(name, bytes(2 * limit + MIN_SLOTS)), onReady);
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

    /** A share bounds what its owner keeps. Bytes that pass through may always have a reserve's worth beside that. */
    synchronized int room(SlotArena arena, Use use) {
        Share share = arena.share;
        if (share == null) {
            return room(use);
        }
        int left = capacity(arena);
        int leftInReserve = use == Use.DRAIN || use == Use.RESTORE ? reserve : 0;
        for (SlotArena other : arenas) {
            if (other.share != null && other.share.owner().equals(share.owner())) {
                left -= other.taken;
                leftInReserve -= other.takenFor.getOrDefault(use, 0);
            }
        }
        return Math.min(room(use), Math.max(0, Math.max(left, leftInReserve)));
    }

    synchronized int capacity(SlotArena arena) {
        return arena.share == null ? capacity() : (int) ((long) capacity() * arena.share.percent() / 100);
    }

    public synchronized Usage usage() {
        Map<Use, Long> bytes = new EnumMap<>(Use.class);
        taken.forEach((use, slots) -> bytes.put(use, bytes(slots)));
        return new Usage(bytes(limit), bytes(populated - takenInAll()), bytes(highWater), bytes);
    }

    @Override
    public void close() {
        keepers.forEach(Thread::interrupt);
    }

    @Nullable
    List<Slot> tryTake(SlotArena arena, Use use, int count) throws IOException {
        List<Slot> slots = new ArrayList<>(count);
        List<Slot> givenUp = new ArrayList<>();
        Deque<Claim> toPopulate = new ArrayDeque<>();
        synchronized (this) {
            if (arena.closed) {
                throw new IOException("the arena is closed");
            }
            if (room(arena, use) < count) {
                return null;
            }
            charge(arena, use, count);
            while (slots.size() < count && !arena.spare.isEmpty()) {
                slots.add(hand(arena.spare.removeFirst(), use));
            }
            for (int lacking = count - slots.size(); lacking > 0; lacking -= toPopulate.getLast().wanted) {
                toPopulate.add(claim(arena, lacking, givenUp));
            }
            notifyAll();
        }
        givenUp.forEach(slot -> discard(List.of(slot)));
        try {
            for (; !toPopulate.isEmpty(); toPopulate.removeFirst()) {
                Claim claim = toPopulate.getFirst();
                List<Slot> made = populate(arena, claim.first, claim.count);
                made.subList(0, claim.wanted).forEach(slot -> slots.add(hand(slot, use)));
                synchronized (this) {
                    arena.spare.addAll(made.subList(claim.wanted, claim.count));
                }
            }
        } catch (IOException e) {
            synchronized (this) {
                for (Claim claim : toPopulate) {
                    charge(arena, use, -claim.wanted);
                    unclaim(arena, claim.first, claim.count);
                }
            }
            slots.forEach(Slot::release);
            throw e;
        }
        slots.sort(Comparator.comparingInt(Slot::index));
        return slots;
    }

    /** A whole huge page if it can be: that is quicker to fault in, to map, and for a disk or a NIC to fill. */
    private Claim claim(SlotArena arena, int lacking, List<Slot> givenUp) {
        int whole = SlotArena.SLOTS_PER_HUGE_PAGE;
        int count = lacking >= whole || (arena.aim.mostSpare() > 0 && populated + whole <= limit) ? whole : 1;
        for (int i = 0; i < count; i++) {
            // With no spare slot to give up, a keeper is just making the one that is over the limit.
            Optional<SlotArena> donor = populated < limit ? Optional.empty() : richest();
            donor.ifPresentOrElse(other -> givenUp.add(other.spare.removeLast()), () -> populated++);
        }
        return new Claim(arena.claim(count), count, Math.min(count, lacking));
    }

    synchronized void giveBack(Slot slot) {
        charge(slot.arena(), slot.use, -1);
        slot.arena().spare.add(slot);
        notifyAll();
    }

    synchronized void aim(SlotArena arena, SlotArena.Aim aim, boolean close) {
        if (!arena.closed && (close || !aim.equals(arena.aim))) {
            arena.aim = aim;
            arena.closed = close;
            notifyAll();
        }
    }

    /** Faults slots in and gives them up, a few at a time, so that nobody who waits has to. */
    private void keep() {
        try {
            while (true) {
                gate.await();
                Runnable chore;
                synchronized (this) {
                    while ((chore = nextChore()) == null) {
                        wait();
                    }
                }
                chore.run();
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        }
    }

    private @Nullable Runnable nextChore() {
        SlotArena neediest = null;
        for (SlotArena arena : arenas) {
            if (arena.surplus() > 0) {
                List<Slot> slots = arena.removeSurplus();
                populated -= slots.size();
                return () -> discard(slots);
            }
            if (arena.closed && arena.occupied.isEmpty()) {
                arenas.remove(arena);
                return arena.memory::close;
            }
            if (arena.shortfall() > 0 && (neediest == null || arena.readiness() < neediest.readiness())) {
                neediest = arena;
            }
        }
        if (neediest == null || populated >= capacity()) {
            return null;
        }
        SlotArena arena = neediest;
        int count = Math.min(SlotArena.SLOTS_PER_HUGE_PAGE, Math.min(arena.shortfall(), capacity() - populated));
        int first = arena.claim(count);
        arena.coming += count;
        populated += count;
        return () -> makeSpare(arena, first, count);
    }

    private void makeSpare(SlotArena arena, int first, int count) {
        List<Slot> slots = List.of();
        try {
            slots = populate(arena, first, count);
        } catch (IOException e) {
            LOG.warn("Cannot make slots ready ahead of a capture: {}", e.getMessage());
        }
        synchronized (this) {
            arena.coming -= count;
            arena.spare.addAll(slots);
            if (slots.isEmpty()) {
                unclaim(arena, first, count);
                arena.aim = new SlotArena.Aim(0, 0, arena.aim.mostSpare());
            }
        }
        slots.forEach(arena.onReady);
    }

    private List<Slot> populate(SlotArena arena, int first, int count) throws IOException {
        List<Slot> slots = new ArrayList<>();
        try {
            MemorySegment memory = arena.memory.populate(bytes(first), bytes(count));
            for (int index = first; index < first + count; index++) {
                slots.add(new Slot(arena, index, registrar.register(memory.asSlice(bytes(index - first), SLOT_BYTES))));
            }
            return slots;
        } catch (IOException e) {
            slots.forEach(slot -> slot.region().close());
            arena.memory.discard(bytes(first), bytes(count));
            throw e;
        }
    }

    /** Gives up neighbours in one arena. Half of a huge page may not be freed alone, so a free other half goes again. */
    private void discard(List<Slot> slots) {
        SlotArena arena = slots.getFirst().arena();
        slots.forEach(slot -> slot.region().close());
        BitSet range = new BitSet();
        synchronized (this) {
            for (Slot slot : slots) {
                range.set(slot.index());
                range.set(arena.occupied.get(slot.index() ^ 1) ? slot.index() : slot.index() ^ 1);
            }
            arena.occupied.or(range);
        }
        try {
            arena.memory.discard(bytes(range.nextSetBit(0)), bytes(range.cardinality()));
        } catch (IOException e) {
            LOG.warn("Cannot give a slot's pages back: {}", e.getMessage());
        }
        synchronized (this) {
            arena.occupied.andNot(range);
            notifyAll();
        }
    }

    private void unclaim(SlotArena arena, int first, int count) {
        arena.occupied.clear(first, first + count);
        populated -= count;
        notifyAll();
    }

    private void charge(SlotArena arena, Use use, int slots) {
        taken.merge(use, slots, Integer::sum);
        arena.taken += slots;
        arena.takenFor.merge(use, slots, Integer::sum);
        highWater = Math.max(highWater, takenInAll());
    }

    private int takenInAll() {
        int sum = 0;
        for (int slots : taken.values()) {
            sum += slots;
        }
        return sum;
    }

    private Optional<SlotArena> richest() {
        return arenas.stream()
                .filter(arena -> !arena.spare.isEmpty())
                .max(Comparator.comparingDouble(SlotArena::readiness));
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
