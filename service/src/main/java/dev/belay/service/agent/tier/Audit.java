package dev.belay.service.agent.tier;

import dev.belay.dataplane.pool.Slot;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.cluster.JobReport.Findings;
import dev.belay.service.cluster.Source;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.Location;
import dev.belay.service.store.PackMap;
import dev.belay.service.store.PackWriter;
import dev.belay.service.store.Store;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads every chunk of some images in one tier, and replaces those that are damaged from the other tiers. */
final class Audit {
    private final JobMemory memory;
    private final Store store;
    private final Task task;
    private final AtomicLong bytes = new AtomicLong();
    private final AtomicLong damaged = new AtomicLong();
    private final Set<String> packs = new TreeSet<>();
    private final Set<String> badPacks = ConcurrentHashMap.newKeySet();

    Audit(JobMemory memory, Task task) {
        this.memory = memory;
        this.store = memory.tiers().store();
        this.task = task;
    }

    /** As far as it got, if it failed. */
    Findings findings(boolean lost) {
        return new Findings(bytes.get(), damaged.get(), lost, packs, Set.copyOf(badPacks));
    }

    void ofMemory() throws IOException, InterruptedException {
        for (Source source : task.images().values()) {
            // Opening the image mends its index, which would then go uncounted.
            findDamaged(source.image().index());
            ImageReader reader = new ImageReader(memory, source);
            List<ChunkRef> bad = findDamaged(reader.index().chunks());
            // Whoever fetches a chunk whose copy here is damaged mends that copy.
            reader.forEach(bad, _ -> {});
            if (bad.stream().anyMatch(memory::isDamaged)) {
                throw new IOException("its pool has no room for the repair");
            }
        }
    }

    /**
     * Keys are written once, so a repair is a new map. It leaves out whole every pack in which damage was found, so that
     * such a pack is collected. Returns null if all was sound.
     */
    @Nullable
    Stored ofStore(long term) throws IOException, InterruptedException {
        List<String> maps = task.images().values().stream()
                .map(source -> source.maps().getFirst())
                .toList();
        PackMap own = PackMap.merge(store, maps, this::countInStore);
        Map<ChunkRef, Location> checked =
                PackMap.merge(store, task.base(), () -> {}).locations();
        List<Map.Entry<ChunkRef, Location>> unchecked = own.locations().entrySet().stream()
                .filter(entry -> !entry.getValue().isAt(checked.get(entry.getKey())))
                .sorted(Map.Entry.comparingByValue(
                        Comparator.comparing((Location at) -> at.pack().key()).thenComparingLong(Location::offset)))
                .toList();
        memory.tiers().workers().pull(unchecked.size(), i -> {
            Location location = unchecked.get(i).getValue();
            bytes.addAndGet(location.bytes());
            if (!location.holds(store, unchecked.get(i).getKey())) {
                badPacks.add(location.pack().key());
                countInStore();
            }
        });
        if (damaged.get() == 0) {
            own.packs().forEach(pack -> packs.add(pack.key()));
            return null;
        }
        Stored stored = rewrite(own.locations(), checked, term);
        stored.packs().forEach(packs::add);
        return stored;
    }

    private Stored rewrite(Map<ChunkRef, Location> own, Map<ChunkRef, Location> checked, long term)
            throws IOException, InterruptedException {
        try (PackWriter pack = memory.packWriter(task.cut(), term)) {
            List<ImageReader> readers = new ArrayList<>();
            for (Source source : task.images().values()) {
                readers.add(new ImageReader(memory, source));
                for (ChunkRef chunk : readers.getLast().allChunks()) {
                    Stream.of(own.get(chunk), checked.get(chunk))
                            .filter(at ->
                                    at != null && !badPacks.contains(at.pack().key()))
                            .findFirst()
                            .ifPresent(at -> pack.refer(chunk, at));
                }
            }
            return Flush.complete(memory, pack, readers);
        }
    }

    private List<ChunkRef> findDamaged(List<ChunkRef> chunks) throws IOException {
        List<ChunkRef> distinct =
                chunks.stream().filter(chunk -> !chunk.isZeros()).distinct().toList();
        memory.tiers().workers().hash(distinct.size(), i -> {
            Optional.ofNullable(memory.borrowSound(distinct.get(i))).ifPresent(Slot::release);
            bytes.addAndGet(distinct.get(i).length());
        });
        List<ChunkRef> bad = distinct.stream().filter(memory::isDamaged).toList();
        damaged.addAndGet(bad.size());
        return bad;
    }

    private void countInStore() {
        damaged.incrementAndGet();
        memory.damaged(Tier.STORE);
    }
}
