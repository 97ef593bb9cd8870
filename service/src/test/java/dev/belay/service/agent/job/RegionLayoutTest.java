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
    void regionsFillEachChunkWithNoGapAndNoOverlap() {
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
                assertThat(extent.start()).isIn(end, Math.ceilDiv(end, CHUNK) * CHUNK);
                end = extent.start() + extent.length();
            }
            assertThat(layout.objects().stream().mapToLong(SavedObject::size).toArray())
                    .isEqualTo(sizes);
            assertThat(layout.bytes()).isEqualTo(LongStream.of(sizes).sum());
            assertThat(layout.plan().chunks()).hasSize(layout.chunks()).hasSize((int) Math.ceilDiv(end, CHUNK));
        }
    }

    @Test
    void aSmallRegionThatGrowsMovesOnlyItsNeighbours() {
        long[] sizes = LongStream.range(0, 2000).map(i -> 50_000 + 37 * i).toArray();
        RegionLayout before = layout(sizes);
        sizes[3] += 1234;
        RegionLayout after = layout(sizes);

        assertThat(IntStream.range(0, sizes.length).filter(i -> start(before, i) % CHUNK != start(after, i) % CHUNK))
                .hasSizeBetween(1, 200);
        assertThat(after.chunks() * CHUNK).as("slots, with their gaps").isLessThan(after.bytes() * 5 / 4);
    }

    private static long start(RegionLayout layout, int region) {
        return layout.objects().get(region).extents().getFirst().start();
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
