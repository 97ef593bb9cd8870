package dev.belay.service.checkpoint;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.belay.service.checkpoint.SavedObject.Extent;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class FormatsTest {
    private static final ChunkRef FULL = new ChunkRef(1, 2, 3, ChunkRef.MAX_LENGTH);
    private static final ChunkRef SHORT = new ChunkRef(4, 5, 6, 10);

    private static ImageIndex index(Extent... extents) {
        return new ImageIndex(
                List.of(new SavedObject(SavedObject.Kind.REGION, "größe \"1\"\n", List.of(extents))),
                List.of(FULL, SHORT));
    }

    @Test
    void aChunkIsNamedByTheStandardHashAndChecksum() {
        byte[] bytes = new byte[100_003];
        new SplittableRandom(1).nextBytes(bytes);
        var hash = Hashing.xxh3_128().hashBytesTo128Bits(bytes);

        ChunkRef chunk = ChunkRef.of(MemorySegment.ofArray(bytes));

        assertThat(List.of(chunk.high(), chunk.low()))
                .containsExactly(hash.getMostSignificantBits(), hash.getLeastSignificantBits());
        assertThat(ChunkRef.of(MemorySegment.ofArray("123456789".getBytes(StandardCharsets.US_ASCII)))
                        .crc())
                .isEqualTo(0xe3069283);
        bytes[100_002] ^= 1;
        assertThat(chunk.matches(MemorySegment.ofArray(bytes))).isFalse();
    }

    @Test
    void anIndexComesBackAsItWas() throws IOException {
        ImageIndex index = index(new Extent(ChunkRef.MAX_LENGTH - 5, 15), new Extent(0, 1));
        assertThat(ImageIndex.decode(index.encode())).isEqualTo(index);
    }

    @Test
    void anyFlippedOrMissingByteIsNoticed() {
        byte[] sealed = index(new Extent(0, 7)).encode();
        for (int at = 0; at < sealed.length; at++) {
            byte[] flipped = sealed.clone();
            flipped[at] ^= 0x02;
            byte[] cut = Arrays.copyOf(sealed, at);
            assertThatThrownBy(() -> ImageIndex.decode(flipped))
                    .as("byte %d", at)
                    .isInstanceOf(Envelope.DamagedException.class);
            assertThatThrownBy(() -> ImageIndex.decode(cut))
                    .as("%d bytes", at)
                    .isInstanceOf(Envelope.DamagedException.class);
        }
    }

    @Test
    void anExtentMayNotReachPastItsChunks() {
        for (Extent extent :
                List.of(new Extent(ChunkRef.MAX_LENGTH, 11), new Extent(-1, 1), new Extent(1, Long.MAX_VALUE))) {
            assertThatThrownBy(() -> ImageIndex.decode(index(extent).encode()))
                    .isInstanceOf(Envelope.DamagedException.class);
        }
    }

    @Test
    void aLaterVersionIsRefusedAsSuchAndNotAsDamage() {
        assertThatThrownBy(() -> ImageIndex.decode(new Envelope("index", 2).seal(new byte[8])))
                .isInstanceOf(Envelope.TooNewException.class)
                .hasMessageContaining("upgrade Belay");
    }
}
