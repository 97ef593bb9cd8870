package dev.belay.service.agent.tier;

import dev.belay.dataplane.ChunkKey;
import dev.belay.dataplane.ChunkSource;
import dev.belay.dataplane.Loan;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The chunks in this node's memory, by job and content, so that equal chunks of one job share a slot. A chunk stays
 * while some image pins it; its slot stays while anyone reads it.
 */
public final class ChunkTable implements ChunkSource {
    private static final class Entry {
        final ChunkRef chunk;
        int pins;

        /** Null once the copy was found damaged. */
        @Nullable
        Slot slot;

        Entry(ChunkRef chunk) {
            this.chunk = chunk;
        }

        void replace(@Nullable Slot next) {
            if (slot != null) {
                slot.release();
            }
            slot = next;
        }
    }

    private record Lent(Slot slot, int length) implements Loan {
        @Override
        public Region region() {
            return slot.region();
        }

        @Override
        public void close() {
            slot.release();
        }
    }

    private final Map<ChunkKey, Entry> entries = new HashMap<>();

    @Override
    public synchronized @Nullable Loan lend(ChunkKey key) {
        Entry entry = entries.get(key);
        return entry == null || entry.slot == null ? null : new Lent(entry.slot.retain(), entry.chunk.length());
    }

    /** Takes the slot over. It replaces an equal chunk's slot, because the newer copy has just been checked. */
    synchronized void pin(ChunkKey key, ChunkRef chunk, Slot slot) {
        Entry entry = entries.computeIfAbsent(key, _ -> new Entry(chunk));
        entry.pins++;
        entry.replace(slot);
    }

    synchronized void unpin(ChunkKey key) {
        Entry entry = Objects.requireNonNull(entries.get(key));
        if (--entry.pins == 0) {
            entries.remove(key);
            entry.replace(null);
        }
    }

    /** The chunk's slot, unchecked, for the caller to release. */
    synchronized @Nullable Slot borrow(ChunkKey key) {
        Entry entry = entries.get(key);
        return entry == null || entry.slot == null ? null : entry.slot.retain();
    }

    synchronized void markDamaged(ChunkKey key, Slot slot) {
        Entry entry = entries.get(key);
        if (entry != null && slot.equals(entry.slot)) {
            entry.replace(null);
        }
    }

    synchronized boolean has(ChunkKey key) {
        Entry entry = entries.get(key);
        return entry != null && entry.slot != null;
    }

    synchronized boolean isDamaged(ChunkKey key) {
        Entry entry = entries.get(key);
        return entry != null && entry.slot == null;
    }
}
