package dev.belay.dataplane;

import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.vc.RankPort;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** Real data planes that know each other, by default over sockets, and the ranks of one job on them. */
final class Cluster implements AutoCloseable {
    final Map<ChunkKey, Region> chunks = new ConcurrentHashMap<>();
    final AtomicInteger loans = new AtomicInteger();

    private final List<DataPlane> planes = new ArrayList<>();
    private final List<NativeRank> ranks = new ArrayList<>();

    Cluster(Tuning... tunings) throws IOException {
        this(_ -> FabricConfig.defaults().withKind(FabricConfig.Kind.SOCKETS), tunings);
    }

    Cluster(IntFunction<FabricConfig> fabricByNode, Tuning... tunings) throws IOException {
        for (Tuning tuning : tunings) {
            planes.add(DataPlane.start(fabricByNode.apply(planes.size()), tuning, this::lend));
        }
        Map<String, String> endpoints = new HashMap<>();
        for (int node = 0; node < planes.size(); node++) {
            endpoints.put("n" + node, node(node).endpoint());
        }
        planes.forEach(plane -> plane.peers(endpoints));
    }

    DataPlane node(int index) {
        return planes.get(index);
    }

    /** Starts a job with rank {@code i} on node {@code placement[i]}. */
    NativeRank[] job(long incarnation, int... placement) throws IOException {
        NativeRank[] job = new NativeRank[placement.length];
        for (int rank = 0; rank < job.length; rank++) {
            job[rank] = attach(incarnation, rank, MemorySegment.NULL, placement);
        }
        return job;
    }

    NativeRank attach(long incarnation, int rank, MemorySegment saved, int... placement) throws IOException {
        DataPlane plane = node(placement[rank]);
        RankPort port = plane.open(incarnation, rank, placement.length);
        Map<Integer, String> route = new HashMap<>();
        for (int each = 0; each < placement.length; each++) {
            route.put(each, "n" + placement[each]);
        }
        plane.route(incarnation, route, "n" + placement[rank]);
        port.start(saved);
        ranks.add(new NativeRank(port));
        return ranks.getLast();
    }

    @Override
    public void close() {
        ranks.forEach(NativeRank::close);
        planes.parallelStream().forEach(DataPlane::close);
    }

    private Loan lend(ChunkKey key) {
        Region region = chunks.get(key);
        if (region == null) {
            return null;
        }
        loans.incrementAndGet();
        return new Loan() {
            @Override
            public Region region() {
                return region;
            }

            @Override
            public int length() {
                return (int) region.memory().byteSize();
            }

            @Override
            public void close() {
                loans.decrementAndGet();
            }
        };
    }
}
