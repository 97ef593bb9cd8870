package dev.belay.dataplane.sys;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class SharedMemoryTest {
    private static final long MIB = 1 << 20;

    @Test
    void costsOnlyThePagesThatArePopulated() throws IOException {
        long far = 200L << 30;
        try (SharedMemory memory = SharedMemory.create("sparse", 256L << 30)) {
            assertThat(residentKib(memory)).isZero();
            memory.populate(far, 4 * MIB);
            assertThat(residentKib(memory)).isEqualTo(4096);

            memory.segment().set(JAVA_LONG, far, 42);
            memory.populate(far + 1, 100);
            assertThat(memory.segment().get(JAVA_LONG, far)).isEqualTo(42);

            memory.discard(far, 4 * MIB);
            assertThat(residentKib(memory)).isZero();
            assertThat(memory.segment().get(JAVA_LONG, far)).isZero();
        }
    }

    @Test
    void cannotBeResized() throws IOException {
        try (SharedMemory memory = SharedMemory.create("sealed", MIB);
                var file = new RandomAccessFile("/proc/self/fd/" + memory.descriptor(), "rw")) {
            assertThatThrownBy(() -> file.setLength(0)).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> file.setLength(2 * MIB)).isInstanceOf(IOException.class);
        }
    }

    @Test
    void refusesBadSizesRangesAndDescriptors() throws IOException {
        assertThatThrownBy(() -> SharedMemory.create("empty", 0)).hasMessageContaining("positive size");
        try (EventFd other = EventFd.create()) {
            assertThatThrownBy(() -> SharedMemory.map(other.descriptor())).hasMessageContaining("sealed memfd");
        }
        SharedMemory memory = SharedMemory.create("small", MIB);
        assertThatThrownBy(() -> memory.populate(1, MIB)).isInstanceOf(IndexOutOfBoundsException.class);
        memory.close();
        memory.close();
        assertThatThrownBy(() -> memory.segment().get(JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(() -> memory.discard(0, MIB)).isInstanceOf(IOException.class);
    }

    @Test
    void aFutexWakesAcrossMappings() throws IOException {
        try (SharedMemory first = SharedMemory.create("futex", 4096);
                SharedMemory second = SharedMemory.map(first.descriptor())) {
            assertThat(Futex.await(second.segment(), 0, 1_000)).isFalse();
            var woken =
                    CompletableFuture.supplyAsync(() -> Futex.await(second.segment(), 0, TimeUnit.HOURS.toNanos(1)));
            await().until(() -> {
                Futex.wake(first.segment());
                return woken.isDone();
            });
            assertThat(woken.join()).isTrue();

            first.segment().set(JAVA_INT, 0, 1);
            assertThat(Futex.await(second.segment(), 0, TimeUnit.HOURS.toNanos(1)))
                    .isTrue();
        }
    }

    private static long residentKib(SharedMemory memory) throws IOException {
        String start = Long.toHexString(memory.segment().address()) + "-";
        return Files.readAllLines(Path.of("/proc/self/smaps")).stream()
                .dropWhile(line -> !line.startsWith(start))
                .filter(line -> line.startsWith("Rss:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .findFirst()
                .orElseThrow();
    }
}
