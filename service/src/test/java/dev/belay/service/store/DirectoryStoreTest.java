package dev.belay.service.store;

import static dev.belay.service.store.StoreContract.MIB;
import static dev.belay.service.store.StoreContract.assertHolds;
import static dev.belay.service.store.StoreContract.assertSameBytes;
import static dev.belay.service.store.StoreContract.random;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.service.store.disk.Disk;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The paths of a directory store that {@link StoreContract} does not reach. */
@Timeout(120)
class DirectoryStoreTest {
    private static final int PAGE = 4096;

    private Store store;

    @BeforeEach
    void makeStore(@TempDir Path root) throws IOException {
        store = new DirectoryStore(root);
        StoreMarker.create(store);
    }

    @ParameterizedTest
    @CsvSource({"0, 0, 1048576", "4096, 4096, 65536", "8192, 0, 1040389", "1, 0, 65536", "0, 1, 65536", "0, 0, 65535"})
    void aReadFillsItsRangeAndNoMoreHoweverItIsAligned(int offset, int position, int length) throws IOException {
        byte[] content = random(MIB + 5, 1);
        store.put("a/key", content);
        ByteBuffer into = pages(2 * MIB).position(position).limit(position + length);

        store.read("a/key", offset, into);

        assertThat(into.hasRemaining()).isFalse();
        assertSameBytes(into.clear(), ByteBuffer.allocate(2 * MIB).put(position, content, offset, length));
    }

    @Test
    void aReadOfWholePagesFailsAsAnyOtherDoes() throws IOException {
        store.put("a/short", new byte[MIB - 1]);

        assertThatThrownBy(() -> store.read("a/short", 0, pages(MIB))).isInstanceOf(EOFException.class);
        assertThatThrownBy(() -> store.read("a/short", MIB, pages(MIB))).isInstanceOf(EOFException.class);
        assertThatThrownBy(() -> store.read("a/absent", 0, pages(MIB))).isInstanceOf(NoSuchFileException.class);
    }

    @Test
    void aKeyThatIsSyncedAsItGrowsComesBackWhole() throws IOException {
        byte[] content = random(70 * MIB, 2);
        try (Store.Upload upload = store.create("a/key")) {
            StoreContract.append(upload, content);
            upload.commit();
        }

        assertHolds(store, "a/key", content);
    }

    @Test
    void ofWritersThatCommitOneKeyAtOnceExactlyOneWins() throws Exception {
        int writers = 8;
        var together = new CyclicBarrier(writers);
        List<Byte> winners = new CopyOnWriteArrayList<>();

        StoreContract.inParallel(
                writers,
                IntStream.range(0, writers)
                        .<Callable<Object>>mapToObj(writer -> () -> {
                            try (Store.Upload upload = store.create("a/key")) {
                                upload.append(ByteBuffer.wrap(new byte[] {(byte) writer}));
                                together.await();
                                upload.commit();
                                return winners.add((byte) writer);
                            } catch (FileAlreadyExistsException _) {
                                return false;
                            }
                        })
                        .toList());

        assertThat(winners).containsExactly(store.get("a/key")[0]);
        assertThat(store.list("a/")).containsExactly("a/key");
    }

    @Test
    void whatADeadCoordinatorHadNotSyncedSurvivesOnceTheNextHasSeenIt() throws IOException {
        var disk = new Disk();
        var unsynced = new DirectoryStore(disk.path("/store"));
        StoreMarker.create(unsynced);
        String manifest = Keys.manifests("job") + "dropped";
        unsynced.put(manifest, new byte[1]);
        Files.delete(disk.path("/store/" + manifest));
        assertThat(Files.exists(disk.afterPowerLoss(() -> false).path("/store/" + manifest)))
                .isTrue();

        unsynced.syncJobs();

        assertThat(Files.exists(disk.afterPowerLoss(() -> false).path("/store/" + manifest)))
                .isFalse();
    }

    private static ByteBuffer pages(int bytes) {
        return Arena.ofAuto().allocate(bytes, PAGE).asByteBuffer();
    }
}
