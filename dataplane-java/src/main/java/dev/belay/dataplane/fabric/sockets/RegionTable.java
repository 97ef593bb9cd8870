package dev.belay.dataplane.fabric.sockets;

import dev.belay.dataplane.fabric.Region;
import java.lang.foreign.MemorySegment;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The memory that peers may read. A region's address is random, so a stale key finds nothing even if it comes round. */
final class RegionTable {
    private final Map<Integer, Entry> entries = new ConcurrentHashMap<>();
    private final AtomicInteger nextKey = new AtomicInteger();
    private final Consumer<Region> awaitUnused;

    /** Takes what waits until no connection is sending from a region. */
    RegionTable(Consumer<Region> awaitUnused) {
        this.awaitUnused = awaitUnused;
    }

    Region register(MemorySegment memory) {
        while (true) {
            var entry = new Entry(memory, nextKey.incrementAndGet());
            if (entries.putIfAbsent(entry.key, entry) == null) {
                return entry;
            }
        }
    }

    /** The open region with this key, if it holds the whole range. */
    @Nullable
    Region find(int key, long address, int length) {
        Entry entry = entries.get(key);
        if (entry == null || length < 1 || address < entry.address) {
            return null;
        }
        return address - entry.address <= entry.memory.byteSize() - length ? entry : null;
    }

    private final class Entry implements Region {
        private final MemorySegment memory;
        private final int key;
        private final long address = ThreadLocalRandom.current().nextLong(1L << 32, 1L << 62);

        Entry(MemorySegment memory, int key) {
            this.memory = memory;
            this.key = key;
        }

        @Override
        public MemorySegment memory() {
            return memory;
        }

        @Override
        public long address() {
            return address;
        }

        @Override
        public int key(int rail) {
            return key;
        }

        @Override
        public void close() {
            entries.remove(key, this);
            awaitUnused.accept(this);
        }
    }
}
