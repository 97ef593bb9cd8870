package dev.belay.dataplane.sys;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.ClosedChannelException;
import org.junit.jupiter.api.Test;

class SparseFileTest {
    private static final long SIZE = 1L << 41;

    @Test
    void windowsAndReadsAgreeAtAnyOffset() throws IOException {
        try (var file = new SparseFile("test", SIZE);
                Arena arena = Arena.ofConfined()) {
            MemorySegment seen = arena.allocate(5);
            for (long at : new long[] {1, (1L << 31) - 2, (1L << 32) + 4095, SIZE - 4}) {
                file.map(at, 3, arena).fill((byte) 7);
                file.read(at - 1, seen);
                assertThat(seen.toArray(JAVA_BYTE)).containsExactly(0, 7, 7, 7, 0);
            }
            assertThatThrownBy(() -> file.map(SIZE - 1, 2, arena)).isInstanceOf(IndexOutOfBoundsException.class);
            assertThatThrownBy(() -> file.read(0, MemorySegment.ofArray(new byte[1])))
                    .hasMessageContaining("native");
        }
    }

    @Test
    void aWindowOutlivesItsFile() throws IOException {
        try (Arena arena = Arena.ofConfined()) {
            var file = new SparseFile("test", SIZE);
            MemorySegment window = file.map(0, 1, arena).fill((byte) 1);
            file.close();
            assertThat(window.get(JAVA_BYTE, 0)).isOne();
            assertThatThrownBy(() -> file.map(0, 1, arena)).isInstanceOf(ClosedChannelException.class);
        }
    }
}
