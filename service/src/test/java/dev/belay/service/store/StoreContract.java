package dev.belay.service.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What every {@link Store} must do. */
@Timeout(120)
abstract class StoreContract {
    static final int MIB = 1 << 20;
    /** More than one part of an upload to S3. */
    static final int LARGE = S3Parts.BYTES + 1;

    Store store;

    /** A store in which there is nothing yet, not even the marker. */
    abstract Store newStore() throws IOException;

    /** The arguments with which a {@link Claimant} finds that store. */
    abstract List<String> whereabouts();

    @BeforeEach
    void makeStore() throws IOException {
        store = newStore();
        assertThat(StoreMarker.read(store)).isEmpty();
        StoreMarker.create(store);
    }

    static byte[] random(int size, long seed) {
        byte[] bytes = new byte[size];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    /** As a flush does it: from one native buffer, which is reused at once. */
    static void append(Store.Upload upload, byte[] content) throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            ByteBuffer buffer = arena.allocate(MIB - 3).asByteBuffer();
            for (int at = 0; at < content.length; at += buffer.capacity()) {
                upload.append(buffer.clear()
                        .put(content, at, Math.min(buffer.capacity(), content.length - at))
                        .flip());
                assertThat(buffer.hasRemaining()).isFalse();
            }
        }
    }

    /** Says only where they differ, as they may be large. */
    static void assertSameBytes(ByteBuffer actual, ByteBuffer expected) {
        assertThat(actual.mismatch(expected)).as("the first wrong byte").isEqualTo(-1);
    }

    static void assertHolds(Store store, String key, byte[] content) throws IOException {
        assertSameBytes(ByteBuffer.wrap(store.get(key)), ByteBuffer.wrap(content));
    }

    /** Each way to ask about a key that is not there. */
    static List<ThrowingCallable> lookUps(Store store) {
        return List.of(
                () -> store.get("a/absent"),
                () -> store.read("a/absent", 0, ByteBuffer.allocate(1)),
                () -> store.stamp("a/absent"));
    }

    static void assertUnreachable(Store store, String words) {
        List<ThrowingCallable> calls = new ArrayList<>(lookUps(store));
        calls.addAll(List.of(
                () -> store.list("a/"), () -> store.put("a/new", new byte[1]), () -> store.deleteAll("a/", () -> {})));
        assertThat(calls)
                .allSatisfy(call -> assertThatIOException()
                        .isThrownBy(call)
                        .isNotInstanceOf(NoSuchFileException.class)
                        .withMessageContaining(words));
    }

    static void inParallel(int threads, List<Callable<Object>> tasks) throws Exception {
        try (ExecutorService pool = Executors.newFixedThreadPool(threads)) {
            for (Future<Object> task : pool.invokeAll(tasks)) {
                task.get();
            }
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, S3Parts.BYTES, LARGE, 3 * S3Parts.BYTES})
    void aKeyAppearsWholeAtItsCommit(int size) throws IOException {
        byte[] content = random(size, size);
        try (Store.Upload upload = store.create("a/b/key")) {
            append(upload, content);
            assertThatThrownBy(() -> store.get("a/b/key")).isInstanceOf(NoSuchFileException.class);
            upload.commit();
        }

        assertHolds(store, "a/b/key", content);
        assertThat(store.list("a/b/")).containsExactly("a/b/key");
    }

    @Test
    void manyThreadsReadRanges() throws Exception {
        byte[] content = random(LARGE + MIB, 1);
        store.put("a/key", content);

        inParallel(
                32,
                IntStream.rangeClosed(0, 32)
                        .<Callable<Object>>mapToObj(i -> () -> {
                            int length = i == 0 ? content.length : MIB;
                            int offset = (content.length - length) / 32 * i;
                            try (Arena arena = Arena.ofConfined()) {
                                ByteBuffer into = arena.allocate(length + 7L)
                                        .asByteBuffer()
                                        .position(7);
                                store.read("a/key", offset, into);
                                assertSameBytes(into.flip().position(7), ByteBuffer.wrap(content, offset, length));
                            }
                            return i;
                        })
                        .toList());
    }

    @Test
    void aRangePastTheEndIsAnError() throws IOException {
        store.put("a/key", new byte[] {1, 2, 3});
        store.put("a/empty", new byte[0]);
        ByteBuffer last = ByteBuffer.allocate(1);

        store.read("a/key", 2, last);

        assertThat(last.array()).containsExactly(3);
        for (long offset : new long[] {2, 3, 5L << 30}) {
            assertThatThrownBy(() -> store.read("a/key", offset, ByteBuffer.allocate(2)))
                    .isInstanceOf(EOFException.class);
        }
        assertThatThrownBy(() -> store.read("a/empty", 0, last.clear())).isInstanceOf(EOFException.class);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, LARGE})
    void aKeyIsWrittenOnce(int size) throws IOException {
        byte[] first = random(size, 1);
        store.put("a/key", first);

        assertThatThrownBy(() -> store.put("a/key", random(size, 2))).isInstanceOf(FileAlreadyExistsException.class);
        assertThatThrownBy(() -> store.put("a/key", first)).isInstanceOf(FileAlreadyExistsException.class);

        assertHolds(store, "a/key", first);
        assertThat(store.list("a/")).containsExactly("a/key");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2 * LARGE})
    void anUploadWithoutACommitLeavesNothing(int size) throws IOException {
        try (Store.Upload upload = store.create("a/dropped")) {
            append(upload, new byte[size]);
        }

        assertThat(store.list("a/")).isEmpty();
    }

    @Test
    void whatACrashedWriterLeftIsListedAndCanBeDeleted() throws IOException {
        try (Store.Upload first = store.create("a/crashed");
                Store.Upload second = store.create("b/deep/crashed")) {
            append(first, new byte[LARGE]);
            append(second, new byte[LARGE]);

            assertThat(store.list("a/")).singleElement().asString().startsWith("a/crashed");
            assertThat(store.list("b/")).containsExactly("b/deep");
            store.delete(store.list("a/"));
            store.deleteAll("b/", () -> {});

            assertThat(store.list("a/")).isEmpty();
            assertThat(store.list("b/")).isEmpty();
            assertThatIOException().isThrownBy(first::commit);
            assertThatIOException().isThrownBy(second::commit);
        }
    }

    @Test
    void aListingIsSortedAndOneLevelDeep() throws IOException {
        for (String key : List.of("a/x/1", "a/x/2/3", "a/x.y", "a/x-y/1", "a/b c+%", "ab/c")) {
            store.put(key, new byte[1]);
        }

        assertThat(store.list("a/")).containsExactly("a/b c+%", "a/x", "a/x-y", "a/x.y");
        assertThat(store.list("none/")).isEmpty();
        store.deleteAll("a/x/", () -> {});
        store.deleteAll("none/", () -> {});
        store.delete(List.of("a/b c+%", "a/absent"));
        store.delete(List.of());
        assertThat(store.list("a/")).containsExactly("a/x-y", "a/x.y");
    }

    @Test
    void moreThanAThousandKeysAreListedAndDeleted() throws Exception {
        List<String> keys =
                IntStream.range(1000, 2010).mapToObj(i -> "many/" + i).toList();
        inParallel(
                16,
                keys.stream()
                        .<Callable<Object>>map(key -> () -> {
                            store.put(key, new byte[0]);
                            return key;
                        })
                        .toList());

        assertThat(store.list("many/")).isEqualTo(keys);
        store.delete(keys.subList(1, keys.size()));
        assertThat(store.list("many/")).containsExactly(keys.getFirst());
    }

    @Test
    void aStampChangesOnlyWithItsKey() throws IOException {
        store.put("a/key", new byte[] {1});
        String stamp = store.stamp("a/key");
        store.put("a/other", store.get("a/key"));
        assertThat(store.stamp("a/key")).isEqualTo(stamp);

        store.delete(List.of("a/key"));
        store.put("a/key", new byte[] {2, 3});

        assertThat(store.stamp("a/key")).isNotEqualTo(stamp);
    }

    @Test
    void aKeyIsMissingOnlyWhileTheMarkerIsThere() throws IOException {
        assertThat(lookUps(store)).allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(NoSuchFileException.class));

        store.delete(List.of(StoreMarker.KEY));

        assertUnreachable(store, "marker");
    }

    @Test
    void noKeyLeadsOutside() {
        for (String key : List.of("a/../../elsewhere", "/elsewhere", "")) {
            assertThatIOException()
                    .isThrownBy(() -> store.put(key, new byte[1]))
                    .withMessageContaining("outside the store");
        }
    }

    @Test
    void aClaimKeepsOthersOffUntilItsProcessIsKilledOrItIsClosed() throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Claimant.class.getName()));
        command.addAll(whereabouts());
        Process other = new ProcessBuilder(command).redirectErrorStream(true).start();
        try {
            assertThat(other.inputReader()
                            .lines()
                            .filter(line -> line.matches("claimed|refused"))
                            .findFirst())
                    .contains("claimed");
            assertThat(store.tryClaim(3)).isNull();
            try (Closeable standby = store.tryClaim(1)) {
                assertThat(standby).as("a claim of the same claimant").isNotNull();
            }
        } finally {
            other.destroyForcibly().waitFor();
        }

        for (int i = 0; i < 2; i++) {
            try (Closeable claim = store.tryClaim(2)) {
                assertThat(claim).isNotNull();
            }
        }
    }
}
