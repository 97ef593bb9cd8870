package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.service.checkpoint.Checkpoint;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Label;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JobShelfTest {
    @TempDir
    Path root;

    private DirectoryStore store;
    private JobShelf shelf;

    @BeforeEach
    void open() throws IOException {
        store = new DirectoryStore(root);
        StoreMarker.create(store);
        shelf = new JobShelf(store, "job");
    }

    private static MemorySegment content(long epoch) {
        return MemorySegment.ofArray(("the state at epoch " + epoch).getBytes(StandardCharsets.UTF_8));
    }

    private Manifest write(long epoch) throws IOException {
        CutId cut = new CutId(-7, epoch);
        ChunkRef chunk = ChunkRef.of(content(epoch));
        try (PackWriter pack = new PackWriter(store, "job", cut, 1)) {
            assertThat(pack.add(chunk, content(epoch))).isEqualTo(chunk.length());
            assertThat(pack.add(chunk, content(epoch)))
                    .as("the same chunk again")
                    .isZero();
            Label label = new Label(cut, epoch, 1, epoch, 0, 1, Instant.EPOCH, List.of());
            return Manifest.of(
                    new Checkpoint(label, List.of(new ImageRef(List.of(chunk), 0, 0))), List.of(pack.finish()));
        }
    }

    @Test
    void collectingLeavesTheWantedWholeAndNothingElseOfBelays() throws IOException {
        shelf.publish(write(1), 1);
        Manifest kept = write(2);
        shelf.publish(kept, 1);
        write(3);
        store.put("jobs/job/packs/notes.txt", new byte[1]);

        shelf.collect(() -> cut -> cut.serial() == 2);

        assertThat(shelf.read().manifests().values()).containsExactly(kept);
        assertThat(store.list("jobs/job/packs/"))
                .containsExactlyInAnyOrder(kept.maps().getFirst(), kept.packs().getFirst(), "jobs/job/packs/notes.txt");
        MemorySegment back = MemorySegment.ofArray(new byte[(int) content(2).byteSize()]);
        PackMap.load(store, kept.maps().getFirst()).read(store, ChunkRef.of(content(2)), back);
        assertThat(back.mismatch(content(2))).isEqualTo(-1);
    }

    @Test
    void aDamagedManifestIsReportedAndNotOffered() throws IOException {
        shelf.publish(write(1), 1);
        Path file = root.resolve(store.list("jobs/job/manifests/").getFirst());
        Files.writeString(file, Files.readString(file).replace("\"step\":0", "\"step\":9"));

        assertThat(shelf.read().manifests()).isEmpty();
        assertThat(shelf.read().damaged().values()).singleElement().asString().contains("checksum");
    }

    @Test
    void aStoreThatIsNotMountedIsNotAnEmptyOne() throws IOException {
        Files.delete(root.resolve(StoreMarker.KEY));

        assertThatThrownBy(shelf::read).hasMessageContaining("mounted");
        assertThatThrownBy(() -> write(1)).hasMessageContaining("mounted");
        assertThat(root).isEmptyDirectory();
    }

    @Test
    void aKeyIsWrittenOnceAndWholeOrNotAtAll() throws IOException {
        store.put("a/key", new byte[] {1});
        assertThatThrownBy(() -> store.put("a/key", new byte[] {2})).isInstanceOf(FileAlreadyExistsException.class);
        try (var abandoned = store.create("a/other")) {
            abandoned.append(ByteBuffer.allocate(10));
        }

        assertThat(store.get("a/key")).containsExactly(1);
        assertThat(store.list("a/")).containsExactly("a/key");
        assertThatThrownBy(() -> store.read("a/key", 0, ByteBuffer.allocate(2))).isInstanceOf(EOFException.class);
        assertThatThrownBy(() -> store.get("a/../../elsewhere")).hasMessageContaining("outside the store");
    }
}
