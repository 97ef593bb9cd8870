package dev.belay.service.agent.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.SavedObject;
import java.util.Comparator;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RegionLayoutTest {
    private static final long CHUNK = ChunkRef.MAX_LENGTH;

    private static RegionLayout layout(long... sizes) {
        return RegionLayout.of(IntStream.range(0, sizes.length)
                .mapToObj(i -> new Call.Region("r" + i, sizes[i]))
                .toList());
    }

    @Test
    void regionsFillTheImageWithNoGapAndNoOverlap() {
        SplittableRandom random = new SplittableRandom(1);
        for (int round = 0; round < 200; round++) {
            long[] sizes = LongStream.generate(
                            () -> random.nextLong(4) * CHUNK + random.nextLong(-1, 2) * random.nextLong(CHUNK))
                    .map(Math::abs)
                    .limit(random.nextInt(12))
                    .toArray();
            RegionLayout layout = layout(sizes);

            long end = 0;
            for (SavedObject.Extent extent : layout.objects().stream()
                    .flatMap(object -> object.extents().stream())
                    .sorted(Comparator.comparingLong(SavedObject.Extent::start))
                    .toList()) {
                assertThat(extent.start()).isEqualTo(end);
                end += extent.length();
            }
            assertThat(layout.objects().stream().mapToLong(SavedObject::size).toArray())
                    .isEqualTo(sizes);
            assertThat(layout.bytes()).isEqualTo(end);
            assertThat(layout.chunks()).hasSize((int) Math.ceilDiv(end, CHUNK));
        }
    }

    @Test
    void aLargeRegionBeginsAChunkWhateverComesBeforeIt() {
        assertThat(layout(3, CHUNK + 1, (1L << 31) + 1)
                        .objects()
                        .getLast()
                        .extents()
                        .getFirst())
                .isEqualTo(new SavedObject.Extent(CHUNK, 1L << 31));
    }
}
