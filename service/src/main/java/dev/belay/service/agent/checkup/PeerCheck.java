package dev.belay.service.agent.checkup;

import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.DataPlaneStats;
import dev.belay.dataplane.fabric.Region;
import dev.belay.service.config.Durations;
import dev.belay.service.config.PoolSize;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/** Reads the {@link Sample} from each peer, the way that a replica is read. */
record PeerCheck(DataPlane plane) {
    private static final int AT_ONCE = 32;
    private static final Duration PEER_PATIENCE = Duration.ofSeconds(15);
    private static final Duration PATIENCE = Duration.ofSeconds(60);

    List<Finding> run(Set<String> peers) throws InterruptedException {
        if (peers.isEmpty()) {
            return List.of(
                    Finding.note("peers", "none is up, so a checkpoint is safe only once it is in the store", null));
        }
        Semaphore turns = new Semaphore(AT_ONCE);
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        List<CompletableFuture<Finding>> findings = new ArrayList<>();
        for (String peer : new TreeSet<>(peers)) {
            findings.add(
                    turns.tryAcquire(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)
                            ? read(peer).whenComplete((_, _) -> turns.release())
                            : CompletableFuture.completedFuture(
                                    Finding.note("peer " + peer, "not tried, as the others took too long", null)));
        }
        return findings.stream().map(CompletableFuture::join).toList();
    }

    private CompletableFuture<Finding> read(String peer) {
        Arena arena = Arena.ofShared();
        Region into;
        try {
            into = plane.register(arena.allocate(Sample.BYTES, Sample.BYTES));
        } catch (IOException e) {
            arena.close();
            return CompletableFuture.completedFuture(
                    Finding.problem("peer " + peer, String.valueOf(e.getMessage()), PoolSize.CURE));
        }
        long start = System.nanoTime();
        // The memory is the fabric's until the pull ends, however long the finding is waited for.
        return plane.pull(peer, Sample.KEY, into, Sample.BYTES)
                .handleAsync((_, failure) -> {
                    try (arena;
                            into) {
                        if (failure != null) {
                            return failed(peer, String.valueOf(failure.getMessage()));
                        }
                        return into.memory().mismatch(Sample.content()) < 0
                                ? succeeded(peer, start)
                                : failed(peer, "a read gave wrong bytes");
                    }
                })
                .completeOnTimeout(
                        failed(peer, "no read within " + Durations.format(PEER_PATIENCE)),
                        PEER_PATIENCE.toMillis(),
                        TimeUnit.MILLISECONDS);
    }

    private Finding succeeded(String peer, long start) {
        String read = String.format(
                Locale.ROOT, "read %d KiB in %.1f ms", Sample.BYTES >> 10, (System.nanoTime() - start) / 1e6);
        DataPlaneStats stats = plane.stats();
        DataPlaneStats.PeerStats link = stats.peers().get(peer);
        return link == null || link.liveRails() == stats.rails()
                ? Finding.ok("peer " + peer, read)
                : Finding.problem(
                        "peer " + peer,
                        read + ", but only " + link.liveRails() + " of " + stats.rails() + " rails reach it",
                        "check the other links, and that both nodes list their devices or addresses in the same order");
    }

    private Finding failed(String peer, String found) {
        return Finding.problem(
                "peer " + peer,
                found,
                plane.fabric().equals("verbs")
                        ? "both nodes need the verbs fabric, GIDs that can reach each other, and the same MTU along the path"
                        : "both nodes need the sockets fabric and an --address that the other can reach, by UDP and TCP;"
                                + " behind a firewall, fix the port with belay.network.port");
    }
}
