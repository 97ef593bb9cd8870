package dev.belay.dataplane.channel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FrameTest {
    private final MemorySegment buffer = Arena.ofAuto().allocate(64);
    private final FrameWriter writer = new FrameWriter();
    private final Frame frame = new Frame();

    @Test
    void dataTakesWhatRoomIsLeft() {
        writer.wrap(buffer, 40);
        assertThat(writer.write(FrameType.CREDIT, 7, -2)).isTrue();
        assertThat(writer.write(FrameType.MARKER, 7, 0)).isFalse();
        assertThat(writer.data(8, MemorySegment.ofArray(new byte[100]), 0, 100)).isEqualTo(8);
        assertThat(frame.wrap(buffer, 0, 40)).isTrue();
        assertThat(List.<Object>of(frame.type(), frame.id(), frame.field(0)))
                .containsExactly(FrameType.CREDIT, 7L, -2L);
    }

    @Test
    void aTruncatedUnknownOrMissizedFrameIsRefused() {
        writer.wrap(buffer, 64);
        writer.write(FrameType.CREDIT, 7, 1);
        assertThat(IntStream.range(0, writer.length()).noneMatch(end -> frame.wrap(buffer, 0, end)))
                .isTrue();
        buffer.set(JAVA_BYTE, 0, (byte) 9);
        assertThat(frame.wrap(buffer, 0, 64)).isFalse();
        buffer.set(LittleEndian.INT, 0, 0xEE00_0008);
        assertThat(frame.wrap(buffer, 0, 64)).isFalse();
    }

    @Test
    void anyFlippedBitOrLostTailSpoilsADatagram() {
        Datagram datagram = new Datagram().wrap(buffer, 1, 60);
        datagram.address(Datagram.DATA, 1, 2, 3);
        datagram.seal();
        assertThat(datagram.isWhole()).isTrue();
        for (int bit = 8; bit < 8 * 61; bit++) {
            byte before = buffer.get(JAVA_BYTE, bit / 8);
            buffer.set(JAVA_BYTE, bit / 8, (byte) (before ^ (1 << (bit % 8))));
            assertThat(datagram.isWhole()).isFalse();
            buffer.set(JAVA_BYTE, bit / 8, before);
        }
        assertThat(IntStream.range(0, 60)
                        .noneMatch(length -> datagram.wrap(buffer, 1, length).isWhole()))
                .isTrue();
    }
}
