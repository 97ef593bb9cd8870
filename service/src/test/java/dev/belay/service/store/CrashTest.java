package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import dev.belay.service.store.disk.Disk;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Cuts the power after every operation on the file system in the life of a job, and opens what is left. Each cut is made
 * on a copy of the disk, so the writer gets no chance to tidy up, and one run meets them all.
 */
class CrashTest {
    private static final String ROOT = "/store";
    private static final String JOB = "job";
    private static final int CHUNK = 1500;
    private static final int SEEDS = Integer.getInteger("belay.seeds", 4);

    /** By epoch and rank, the seeds of the chunks. Epochs 2 and 3 borrow from earlier ones, and 5 moves what is left of 1. */
    private static final Map<Long, int[][]> STATES = Map.of(
            1L, new int[][] {{1, 2, 3, 4}, {11, 12, 13, 14}},
            2L, new int[][] {{1, 2, 3, 5}, {11, 12, 13, 14}},
            3L, new int[][] {{1, 2, 6, 5}, {11, 12, 13, 15}},
            4L, new int[][] {{7, 8}, {16, 17}},
            5L, new int[][] {{1, 9, 6, 5}, {11, 18, 19, 15}});

    private final Disk disk = new Disk();
    private final Store store = open(disk);
    private final JobShelf shelf = new JobShelf(store, JOB);

    /** Reported durable, and not yet given up. */
    private final Map<Long, Shelved> durable = new HashMap<>();
    /** Given up, whether or not their deletion has ended. */
    private final Set<Long> dropped = new HashSet<>();
    /** Reported deleted. */
    private final Set<Long> deleted = new HashSet<>();
    /** What the job's record may say; null for none. */
    private final Set<JobRecord> records = new HashSet<>(Arrays.asList((JobRecord) null));

    private int operations;

    @Test
    void nothingDurableIsLostAndNothingBrokenIsOfferedWhereverThePowerFails() throws IOException {
        StoreMarker.create(store);
        disk.observe(this::crash);

        flush(1, List.of());
        flush(2, durable.get(1L).maps());
        assertThat(durable.get(2L).packs()).containsAll(durable.get(1L).packs());
        pin(1);
        flush(3, durable.get(2L).maps());
        pin(2);
        collect(1L);
        // Epoch 4 fails: one rank's write is whole, the other's writer is gone, and there is no manifest.
        write(4, 0, List.of());
        add(new PackWriter(store, Compression.NONE, JOB, cut(4), 1), 7);
        flush(5, durable.get(3L).maps());
        collect(2L, 3L);
        assertThat(files(disk)).hasSameElementsAs(filesOf(durable.values()));
        drop(5L);
        records.add(null);
        shelf.erase(() -> {});
        deleted.add(5L);
        crash("the erasure");

        assertThat(files(disk)).isEmpty();
        assertThat(operations).isGreaterThan(150);
    }

    private void flush(long epoch, List<String> base) throws IOException {
        List<Stored> ranks = List.of(write(epoch, 0, base), write(epoch, 1, base));
        Label label = new Label(cut(epoch), epoch, 1, epoch, 0, ranks.size(), Instant.EPOCH, List.of());
        List<ImageRef> images = Stream.of(STATES.get(epoch))
                .map(seeds -> new ImageRef(chunks(seeds), 0, epoch))
                .toList();
        durable.put(epoch, shelf.publish(Manifest.of(new Checkpoint(label, images), ranks), 1));
        crash("the report of epoch " + epoch);
    }

    private Stored write(long epoch, int rank, List<String> maps) throws IOException {
        int[] seeds = STATES.get(epoch)[rank];
        Base base = new Base(store, maps, Set.copyOf(chunks(seeds)), () -> {
            throw new AssertionError("the base is damaged");
        });
        try (PackWriter pack = new PackWriter(store, Compression.NONE, JOB, cut(epoch), 1)) {
            for (int seed : seeds) {
                if (pack.lacksBeyond(base, ChunkRef.of(content(seed)))) {
                    add(pack, seed);
                }
            }
            return pack.finish();
        }
    }

    private void pin(long epoch) throws IOException {
        JobRecord record = new JobRecord(Map.of(), Set.of(cut(epoch)), null, null);
        records.add(record);
        shelf.write(record, 1);
        records.retainAll(Arrays.asList(record));
        crash("the pin of epoch " + epoch);
    }

    private void collect(Long... epochs) throws IOException {
        drop(epochs);
        collectAllBut(shelf, durable.values());
        deleted.addAll(List.of(epochs));
        crash("the collection of " + List.of(epochs));
    }

    private void drop(Long... epochs) {
        dropped.addAll(List.of(epochs));
        durable.keySet().removeAll(dropped);
    }

    private void crash(String after) {
        operations++;
        crash(after, "nothing", () -> false);
        crash(after, "everything", () -> true);
        for (int seed = 0; seed < SEEDS; seed++) {
            crash(
                    after,
                    "what seed " + seed + " picks",
                    new SplittableRandom(31L * operations + 1_000_003L * seed)::nextBoolean);
        }
    }

    private void crash(String after, String kept, BooleanSupplier keeps) {
        try {
            recover(disk.afterPowerLoss(keeps));
        } catch (IOException | AssertionError e) {
            throw new AssertionError(
                    "after operation " + operations + ", " + after + ", keeping " + kept + " of what was not synced: "
                            + e,
                    e);
        }
    }

    private void recover(Disk left) throws IOException {
        JobShelf found = new JobShelf(open(left), JOB);
        Map<Long, Shelved> offered = openAll(found);
        assertThat(offered).as("the epochs on offer").containsAllEntriesOf(durable);
        assertThat(offered.keySet()).as("the epochs on offer").noneMatch(deleted::contains);
        assertThat(records)
                .as("the records that may be read")
                .contains(found.read().record().orElse(null));

        offered.keySet().removeAll(dropped);
        collectAllBut(found, offered.values());

        assertThat(files(left)).as("the files after a collection").hasSameElementsAs(filesOf(offered.values()));
        assertThat(openAll(found)).isEqualTo(offered);
        found.erase(() -> {});
        assertThat(JobShelf.jobs(found.store())).isEmpty();
    }

    /** Compares every byte of every epoch that has a manifest. */
    private static Map<Long, Shelved> openAll(JobShelf shelf) throws IOException {
        JobShelf.Contents contents = shelf.read();
        assertThat(contents.damaged()).as("damaged manifests").isEmpty();
        Map<Long, Shelved> epochs = new HashMap<>();
        for (JobShelf.Entry entry : contents.entries()) {
            long epoch = entry.checkpoint().label().epoch();
            int[][] state = STATES.get(epoch);
            for (int rank = 0; rank < state.length; rank++) {
                PackMap map = PackMap.load(shelf.store(), entry.files().maps().get(rank));
                List<ChunkRef> chunks = entry.checkpoint().images().get(rank).index();
                assertThat(chunks).hasSize(state[rank].length);
                for (int i = 0; i < chunks.size(); i++) {
                    MemorySegment back = MemorySegment.ofArray(new byte[CHUNK]);
                    map.locations().get(chunks.get(i)).read(shelf.store(), chunks.get(i), back);
                    assertThat(back.mismatch(content(state[rank][i]))).isEqualTo(-1);
                }
            }
            epochs.put(epoch, entry.files());
        }
        return epochs;
    }

    private static void collectAllBut(JobShelf shelf, Collection<Shelved> kept) throws IOException {
        shelf.collect(() -> new JobShelf.Needs(filesOf(kept), _ -> false));
    }

    private static Set<String> filesOf(Collection<Shelved> epochs) {
        return epochs.stream().flatMap(Shelved::files).collect(Collectors.toSet());
    }

    /** All but the marker and the job's record, as the disk has them and not as the store lists them. */
    private static List<String> files(Disk disk) throws IOException {
        Path root = disk.path(ROOT);
        try (Stream<Path> paths = Files.walk(root)) {
            return paths.filter(Files::isRegularFile)
                    .map(path -> root.relativize(path).toString())
                    .filter(key -> !key.startsWith(StoreMarker.KEY) && !key.startsWith(Keys.records(JOB)))
                    .toList();
        }
    }

    private static Store open(Disk disk) {
        return new DirectoryStore(disk.path(ROOT));
    }

    private static CutId cut(long epoch) {
        return new CutId(7, epoch);
    }

    private static void add(PackWriter pack, int seed) throws IOException {
        pack.add(ChunkRef.of(content(seed)), content(seed));
    }

    private static List<ChunkRef> chunks(int[] seeds) {
        return Arrays.stream(seeds).mapToObj(seed -> ChunkRef.of(content(seed))).toList();
    }

    private static MemorySegment content(int seed) {
        return MemorySegment.ofArray(StoreContract.random(CHUNK, seed));
    }
}
