package dev.belay.service.agent.job;

import com.dynatrace.hash4j.hashing.Hashing;
import dev.belay.dataplane.pool.Slot;
import dev.belay.service.agent.rank.Call;
import dev.belay.service.agent.rank.Move;
import dev.belay.service.agent.tier.Filled;
import dev.belay.service.agent.tier.ImageWriter;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.checkpoint.SavedObject.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Where a rank's regions lie in its image. Each region's whole chunks come first, so they stay the same chunks when
 * another region grows. What is left of each is packed after them, so many small regions cost what one large one does.
 */
record RegionLayout(List<SavedObject> objects, long bytes, CopyPlan plan, int chunks) {
    /**
     * About this often, a region that its name picks begins a new chunk. One that grows then shifts only its neighbours,
     * and the chunks after them stay the same.
     */
    private static final long ANCHOR_EVERY = 4 << 20;

    static RegionLayout of(List<Call.Region> regions) {
        long bodyAt = 0;
        long tailAt = regions.stream().mapToLong(RegionLayout::body).sum();
        List<SavedObject> objects = new ArrayList<>();
        for (Call.Region region : regions) {
            long rest = region.bytes() - body(region);
            if (Math.floorMod(Hashing.xxh3_64().hashCharsToLong(region.name()), ANCHOR_EVERY) < rest) {
                tailAt = (long) ImageWriter.chunksFor(tailAt) * ChunkRef.MAX_LENGTH;
            }
            List<Extent> extents = Stream.of(new Extent(bodyAt, body(region)), new Extent(tailAt, rest))
                    .filter(extent -> extent.length() > 0)
                    .toList();
            objects.add(new SavedObject(SavedObject.Kind.REGION, region.name(), extents));
            bodyAt += body(region);
            tailAt += rest;
        }
        long bytes = regions.stream().mapToLong(Call.Region::bytes).sum();
        return new RegionLayout(objects, bytes, new CopyPlan(objects), ImageWriter.chunksFor(tailAt));
    }

    /** The moves that fill these slots with the chunks from {@code first} on. */
    List<Move> moves(int first, List<Slot> slots) {
        List<Move> moves = new ArrayList<>();
        for (int i = 0; i < slots.size(); i++) {
            for (CopyPlan.Part part : plan.parts(first + i)) {
                SavedObject.Piece piece = part.piece();
                new Move(
                                part.region(),
                                piece.objectOffset(),
                                slots.get(i).offset() + piece.chunkOffset(),
                                piece.length())
                        .appendTo(moves);
            }
        }
        return moves;
    }

    /** Those slots, once the moves are made. */
    List<Filled> filled(int first, List<Slot> slots) {
        return IntStream.range(0, slots.size())
                .mapToObj(i -> {
                    SavedObject.Piece last = plan.parts(first + i).getLast().piece();
                    return new Filled(slots.get(i), last.chunkOffset() + last.length());
                })
                .toList();
    }

    private static long body(Call.Region region) {
        return region.bytes() - region.bytes() % ChunkRef.MAX_LENGTH;
    }
}
