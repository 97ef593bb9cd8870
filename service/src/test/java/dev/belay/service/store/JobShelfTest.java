package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class JobShelfTest {
    private static final int CHUNK = 4096;

    @TempDir
    Path root;

    private Store store;
    private JobShelf shelf;
    private Compression compression = Compression.NONE;
    private int damage;

    /** What one epoch's write did. */
    private record Written(Manifest manifest, Stored stored, long bytes) {}

    @BeforeEach
    void open() throws IOException {
        store = new DirectoryStore(root);
        StoreMarker.create(store);
        shelf = new JobShelf(store, "job");
    }

    /** Half of it compresses well. Seed 0 is zeros. */
    private static MemorySegment content(int seed) {
        byte[] bytes = new byte[seed == 0 ? 0 : CHUNK / 2];
        new SplittableRandom(seed).nextBytes(bytes);
        return MemorySegment.ofArray(Arrays.copyOf(bytes, CHUNK));
    }

    private Written write(long epoch, Written earlier, int... seeds) throws IOException {
        CutId cut = new CutId(-7, epoch);
        Set<ChunkRef> chunks =
                IntStream.of(seeds).mapToObj(seed -> ChunkRef.of(content(seed))).collect(Collectors.toSet());
        Base base = new Base(store, earlier == null ? List.of() : earlier.manifest.maps(), chunks, () -> damage++);
        try (PackWriter pack = new PackWriter(store, compression, "job", cut, 1)) {
            long bytes = 0;
            for (int seed : seeds) {
                ChunkRef chunk = ChunkRef.of(content(seed));
                bytes += pack.lacksBeyond(base, chunk) ? pack.add(chunk, content(seed)) : 0;
            }
            Label label = new Label(cut, epoch, 1, epoch, 0, 1, Instant.EPOCH, List.of());
            Stored stored = pack.finish();
            return new Written(
                    Manifest.of(new Checkpoint(label, List.of(new ImageRef(List.of(), 0, 0))), List.of(stored)),
                    stored,
                    bytes);
        }
    }

    private void assertHolds(Written epoch, int... seeds) throws IOException {
        PackMap map = PackMap.load(store, epoch.stored.map());
        for (int seed : seeds) {
            ChunkRef chunk = ChunkRef.of(content(seed));
            MemorySegment back = Arena.ofAuto().allocate(CHUNK);
            map.locations().get(chunk).read(store, chunk, back);
            assertThat(back.mismatch(content(seed))).isEqualTo(-1);
        }
    }

    private Path flipFirstByte(Written epoch) throws IOException {
        Path pack = root.resolve(epoch.stored.written().getFirst());
        byte[] bytes = Files.readAllBytes(pack);
        bytes[0] ^= 1;
        return Files.write(pack, bytes);
    }

    @ParameterizedTest
    @EnumSource
    void onlyWhatIsNewAndNotZerosIsWritten(Compression kind) throws IOException {
        compression = kind;
        Written first = write(1, null, 1, 2, 3, 3, 0, 4);
        Written second = write(2, first, 5, 2, 3, 4, 0);

        long each = kind == Compression.NONE ? CHUNK : CHUNK * 6 / 10;
        assertThat(first.bytes).isBetween(4L * CHUNK / 2, 4 * each);
        assertThat(second.bytes).isBetween((long) CHUNK / 2, each);
        assertThat(second.stored.borrowed()).isEqualTo(first.stored.written());
        assertHolds(second, 5, 2, 3, 4);
    }

    @Test
    void aPackThatIsMostlyDeadIsRewritten() throws IOException {
        Written second = write(2, write(1, null, 1, 2, 3, 4, 5), 1, 2, 6);

        assertThat(second.stored.borrowed()).isEmpty();
        assertHolds(second, 1, 2, 6);
    }

    @ParameterizedTest
    @EnumSource
    void aPackThatWasTamperedWithIsNotReferredTo(Compression kind) throws IOException {
        compression = kind;
        Written first = write(1, null, 1, 2, 3);
        Files.setLastModifiedTime(flipFirstByte(first), FileTime.from(Instant.EPOCH));

        assertHolds(write(2, first, 1, 2, 3), 1, 2, 3);
        assertThat(damage).isOne();
        assertThatThrownBy(() -> assertHolds(first, 1)).isInstanceOf(Envelope.DamagedException.class);
    }

    @Test
    void rotThatLeavesNoTraceIsFoundInTheEnd() throws IOException {
        Written epoch = write(1, null, 1, 2, 3);
        FileTime written =
                Files.getLastModifiedTime(root.resolve(epoch.stored.written().getFirst()));
        Files.setLastModifiedTime(flipFirstByte(epoch), written);
        Base base = new Base(store, epoch.manifest.maps(), null, () -> damage++);

        for (int tries = 0; damage == 0 && tries < 10_000; tries++) {
            base.find(ChunkRef.of(content(1)));
        }

        assertThat(damage).isOne();
        assertThat(base.find(ChunkRef.of(content(2)))).as("its neighbour").isNull();
    }

    @Test
    void aPackThatWasOnlyCopiedIsStillReferredTo() throws IOException {
        Written first = write(1, null, 1, 2, 3);
        Files.setLastModifiedTime(root.resolve(first.stored.written().getFirst()), FileTime.from(Instant.EPOCH));

        assertThat(write(2, first, 1, 2, 3).bytes).isZero();
    }

    @Test
    void aMissingPackOrMapIsWrittenAgain() throws IOException {
        Written first = write(1, null, 1, 2);
        store.delete(first.stored.written());
        Written second = write(2, first, 1, 2);
        store.delete(List.of(second.stored.map()));

        assertHolds(write(3, second, 1, 2), 1, 2);
        assertThat(damage).isEqualTo(2);
    }

    @Test
    void collectingLeavesWhatIsNeededAndNothingElseOfBelays() throws IOException {
        Written first = write(1, null, 1, 2, 3);
        shelf.publish(first.manifest, 1);
        Written second = write(2, first, 1, 2, 4);
        Shelved kept = shelf.publish(second.manifest, 1);
        write(3, second, 9);
        Written open = write(4, null, 8);
        store.put("jobs/job/packs/notes.txt", new byte[1]);

        shelf.collect(() -> new JobShelf.Needs(kept.files().collect(Collectors.toSet()), new CutId(-7, 4)::equals));

        assertThat(shelf.read().entries()).extracting(JobShelf.Entry::files).containsExactly(kept);
        assertThat(store.list("jobs/job/packs/"))
                .containsExactlyInAnyOrder(
                        first.stored.written().getFirst(),
                        second.stored.written().getFirst(),
                        second.stored.map(),
                        open.stored.written().getFirst(),
                        open.stored.map(),
                        "jobs/job/packs/notes.txt");
        assertHolds(second, 1, 2, 4);
    }

    @Test
    void aDamagedManifestIsReportedAndNotOffered() throws IOException {
        Path file = root.resolve(shelf.publish(write(1, null, 1).manifest, 1).manifest());
        Files.writeString(file, Files.readString(file).replace("\"step\":0", "\"step\":9"));

        assertThat(shelf.read().entries()).isEmpty();
        assertThat(shelf.read().damaged()).singleElement().satisfies(damaged -> {
            assertThat(damaged.epoch()).isOne();
            assertThat(damaged.how()).contains("checksum");
        });
    }

    @Test
    void theHeadIsTheNewestUnlessTheRecordHasGoneBackFromIt() throws IOException {
        shelf.publish(write(1, null, 1).manifest, 1);
        shelf.publish(write(2, null, 2).manifest, 1);
        shelf.write(JobRecord.NOTHING, 1);
        shelf.write(new JobRecord(Map.of(), Set.of(), null, new JobRecord.Rewind(2, new CutId(-7, 1))), 1);
        assertThat(shelf.read().head().orElseThrow().checkpoint().label().epoch())
                .isOne();

        shelf.publish(write(3, null, 3).manifest, 1);
        assertThat(shelf.read().head().orElseThrow().checkpoint().label().epoch())
                .isEqualTo(3);
        assertThat(store.list("jobs/job/records/")).hasSize(1);
    }

    @Test
    void aStoreThatIsNotMountedIsNotAnEmptyOne() throws IOException {
        Files.delete(root.resolve(StoreMarker.KEY));

        assertThatThrownBy(shelf::read).hasMessageContaining("mounted");
        assertThatThrownBy(() -> write(1, null, 1)).hasMessageContaining("mounted");
        assertThat(root).isEmptyDirectory();
    }
}
