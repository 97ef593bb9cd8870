package dev.belay.service.agent.tier;

import dev.belay.dataplane.ChunkKey;
import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Share;
import dev.belay.dataplane.pool.Slot;
import dev.belay.dataplane.pool.SlotArena;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.Origin;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.Base;
import dev.belay.service.store.PackWriter;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One job's share of the memory tier. Its own arena, which no rank maps, has indexes, replicas and bytes in transit. */
public final class JobMemory implements AutoCloseable {
    private final Tiers tiers;
    private final String job;
    private final long jobKey;
    private final SlotArena arena;
    private final Runnable onDamage;
    private volatile long damage;
    private volatile @Nullable Share share;

    public JobMemory(Tiers tiers, String job, Runnable onDamage) throws IOException {
        this.onDamage = onDamage;
        this.tiers = tiers;
        this.job = job;
        this.jobKey =
                UUID.nameUUIDFromBytes(job.getBytes(StandardCharsets.UTF_8)).getMostSignificantBits();
        this.arena = tiers.pool().open("belay-" + job, _ -> {});
        // The slots of one epoch's replicas serve the next.
        arena.aim(new SlotArena.Aim(0, 0, Integer.MAX_VALUE));
    }

    public Tiers tiers() {
        return tiers;
    }

    public String job() {
        return job;
    }

    SlotArena arena() {
        return arena;
    }

    /** The owner of a share is the prefix of its tenant's jobs. */
    public void limitTo(@Nullable Share next) {
        share = next;
        arena.limitTo(next);
    }

    public @Nullable Share share() {
        return share;
    }

    /** How many slots the job could keep if no other had any. */
    public int capacity() {
        return arena.capacity();
    }

    /** Takes slots, evicting durable images if that is what it needs. Null if there is still no room. */
    public @Nullable List<Slot> tryTake(SlotArena from, ChunkPool.Use use, int count) throws IOException {
        List<Slot> slots = from.tryTake(use, count);
        while (slots == null && count <= capacity() && evictFor(use, count, _ -> true)) {
            slots = from.tryTake(use, count);
        }
        return slots;
    }

    /** Evicts durable images of these jobs until there is room. Returns whether there is. */
    public boolean makeRoom(ChunkPool.Use use, long count, Predicate<String> jobs) {
        while (arena.room(use) < count) {
            if (!evictFor(use, count, jobs)) {
                return false;
            }
        }
        return true;
    }

    /** A tenant that its share holds back gains nothing from the images of others, and may not have them. */
    private boolean evictFor(ChunkPool.Use use, long count, Predicate<String> jobs) {
        Share own = share;
        boolean heldBack = arena.room(use) < Math.min(count, tiers.pool().room(use));
        return tiers.held().evict(own != null && heldBack ? jobs.and(other -> other.startsWith(own.owner())) : jobs);
    }

    ChunkKey key(ChunkRef chunk) {
        return new ChunkKey(jobKey, chunk.high(), chunk.low());
    }

    boolean has(ChunkRef chunk) {
        return chunk.isZeros() || tiers.table().has(key(chunk));
    }

    /** Whether this node ought to have the chunk, and has found its copy damaged. */
    boolean isDamaged(ChunkRef chunk) {
        return tiers.table().isDamaged(key(chunk));
    }

    /** Counts a damaged copy, and has the coordinator told, which then audits the job. */
    void damaged(Tier tier) {
        tiers.meters().damaged(tier);
        damage = ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE);
        onDamage.run();
    }

    /** As {@link dev.belay.service.cluster.JobReport#damage}. */
    public long damage() {
        return damage;
    }

    PackWriter packWriter(Origin origin, long term) {
        return new PackWriter(tiers.store(), tiers.compression(), job, origin, term);
    }

    Base base(List<String> maps, @Nullable Set<ChunkRef> expected) throws IOException {
        return new Base(tiers.store(), maps, expected, () -> damaged(Tier.STORE));
    }

    /** This node's copy, checked, for the caller to release. One that is damaged is no longer offered. */
    @Nullable
    Slot borrowSound(ChunkRef chunk) {
        Slot slot = tiers.table().borrow(key(chunk));
        if (slot == null || chunk.matches(slot.memory())) {
            return slot;
        }
        tiers.table().markDamaged(key(chunk), slot);
        damaged(Tier.MEMORY);
        slot.release();
        return null;
    }

    /** If this node's copy of the chunk was found damaged, replaces it with this sound one, given room. */
    void repair(ChunkRef chunk, Slot sound) throws IOException {
        List<Slot> room = isDamaged(chunk) ? arena.tryTake(ChunkPool.Use.REPLICA, 1) : null;
        if (room != null) {
            MemorySegment.copy(sound.memory(), 0, room.getFirst().memory(), 0, chunk.length());
            try (Pins briefly = new Pins(this)) {
                briefly.add(chunk, room.getFirst());
            }
        }
    }

    @Override
    public void close() {
        arena.close();
    }
}
