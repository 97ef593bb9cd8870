package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Call;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.SavedObject;
import dev.belay.service.checkpoint.SavedObject.Extent;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Where a rank's regions lie in its image. Each region's whole chunks come first, so they stay the same chunks when
 * another region grows. What is left of each is packed after them with no gaps, so many small regions cost what one
 * large one does.
 */
record RegionLayout(List<SavedObject> objects, long bytes, CopyPlan plan, List<Integer> chunks) {
    static RegionLayout of(List<Call.Region> regions) {
        long bodyAt = 0;
        long tailAt = regions.stream().mapToLong(RegionLayout::body).sum();
        List<SavedObject> objects = new ArrayList<>();
        for (Call.Region region : regions) {
            Extent body = new Extent(bodyAt, body(region));
            Extent tail = new Extent(tailAt, region.bytes() - body.length());
            bodyAt += body.length();
            tailAt += tail.length();
            List<Extent> extents =
                    Stream.of(body, tail).filter(extent -> extent.length() > 0).toList();
            objects.add(new SavedObject(SavedObject.Kind.REGION, region.name(), extents));
        }
        CopyPlan plan = new CopyPlan(objects);
        return new RegionLayout(objects, tailAt, plan, plan.chunks());
    }

    private static long body(Call.Region region) {
        return region.bytes() - region.bytes() % ChunkRef.MAX_LENGTH;
    }
}
