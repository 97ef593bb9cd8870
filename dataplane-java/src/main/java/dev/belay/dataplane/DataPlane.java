package dev.belay.dataplane;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.fabric.Fabric;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Fabrics;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.vc.RankPort;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An agent's data plane and its dedicated thread. Any thread may call any method, and none blocks unless it says so.
 * Futures complete on another thread, so their callbacks cannot stall the duty cycle.
 */
public final class DataPlane implements AutoCloseable {
    private static final long LONGEST_SLEEP = 1_000_000_000;

    /** How long {@link #close} lets peers take the last messages, and then lets reads end. */
    private static final long CLOSING_STEP = 1_000_000_000;

    private static final long CLOSING_SLEEP = 1_000_000;
    private static final Duration HELPER_PATIENCE = Duration.ofSeconds(10);
    private static final Logger LOG = LoggerFactory.getLogger(DataPlane.class);

    private final Fabric fabric;
    private final Threads threads;
    private final Engine engine;
    private final Pacer pacer;
    private final Thread thread;
    private final AtomicBoolean closed = new AtomicBoolean();

    DataPlane(Fabric fabric, Tuning tuning, ChunkSource chunks) {
        this.fabric = fabric;
        threads = new Threads(fabric);
        engine = new Engine(fabric, threads, tuning, chunks);
        pacer = new Pacer(tuning.spin().toNanos());
        thread = Thread.ofPlatform().name("belay-dataplane").daemon().start(this::run);
    }

    /** May block. */
    public static DataPlane start(FabricConfig fabric, Tuning tuning, ChunkSource chunks) throws IOException {
        return new DataPlane(Fabrics.open(fabric), tuning, chunks);
    }

    /** {@code verbs} or {@code sockets}. */
    public String fabric() {
        return fabric.kind();
    }

    /** The choice of fabric in words, with its rails. */
    public String describe() {
        return fabric.description();
    }

    /** What peers need to reach this start of the agent. It holds a secret, so keep it out of logs and listings. */
    public String endpoint() {
        return new Endpoint(fabric.key(), fabric.address()).text();
    }

    /**
     * Gives the whole set of other live nodes. A changed endpoint is a restarted peer, and a missing one is gone: its
     * pulls and VCs fail, and its loans are returned. Either side may hear of the other first. A node whose endpoint is
     * malformed is logged and left out.
     */
    public void peers(Map<String, String> endpointByNode) {
        Map<String, Endpoint> endpoints = new TreeMap<>();
        endpointByNode.forEach((node, text) -> {
            try {
                endpoints.put(node, Endpoint.parse(text));
            } catch (IllegalArgumentException e) {
                LOG.warn("Node {} is left out: {}", node, e.getMessage());
            }
        });
        threads.post(() -> engine.peers(closed.get() ? Map.of() : endpoints));
    }

    /** May block. */
    public Region register(MemorySegment memory) throws IOException {
        return fabric.register(memory);
    }

    /**
     * Reads a peer's chunk of exactly this length into the start of the region. The future always completes, and only
     * once the region can no longer be written; a failure is an {@link IOException} that says why. The caller checks
     * the CRC.
     */
    public CompletableFuture<Void> pull(String node, ChunkKey key, Region into, int length) {
        Objects.checkFromIndexSize(0, length, into.memory().byteSize());
        CompletableFuture<Void> result = new CompletableFuture<>();
        threads.post(() -> engine.pull(node, key, into, length, result));
        return result;
    }

    /**
     * Makes the port of one rank, and may block. What other ranks have sent to it so far waits for it.
     *
     * @param incarnation the random id of one run of a job
     */
    public RankPort open(long incarnation, int rank, int ranks) throws IOException {
        if (closed.get()) {
            throw new IOException("The data plane is closed");
        }
        return engine.router.open(incarnation, rank, ranks);
    }

    /**
     * Says where ranks are, adding to what was said before. Sends to a rank that has no place yet wait. Call it after
     * {@link #open}: routes are kept only while the incarnation has a port here.
     */
    public void route(long incarnation, Map<Integer, String> nodeByRank, String thisNode) {
        Map<Integer, String> copy = Map.copyOf(nodeByRank);
        threads.post(() -> engine.router.route(incarnation, copy, thisNode));
    }

    /** Blocks for one duty cycle. */
    public DataPlaneStats stats() {
        return CompletableFuture.supplyAsync(engine::stats, threads::post).join();
    }

    /** Closes every port, fails every pull, returns every loan and closes the fabric. It blocks for a few seconds at most. */
    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        fabric.wakeUp();
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run() {
        while (!closed.get()) {
            step(LONGEST_SLEEP);
        }
        step(0);
        engine.router.closePorts(true);
        drain();
        engine.peers(Map.of());
        engine.router.closePorts(false);
        drain();
        threads.stopCommands();
        try {
            threads.stopHelpers(HELPER_PATIENCE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        fabric.close();
        threads.post(engine::abandon);
    }

    private void drain() {
        long deadline = threads.tick() + CLOSING_STEP;
        while (!engine.isDrained() && threads.now() < deadline) {
            step(CLOSING_SLEEP);
        }
    }

    /** It yields instead of spinning, since the rank that it waits for may need this very core. */
    @SuppressWarnings("ThreadPriorityCheck")
    private void step(long longestSleep) {
        try {
            long now = threads.tick();
            int commands = threads.runCommands();
            engine.cycle();
            Pacer.Turn turn = engine.turn();
            Pacer.Step next =
                    pacer.after(commands > 0 && turn == Pacer.Turn.NOBODY ? Pacer.Turn.BACKGROUND : turn, now);
            if (next == Pacer.Step.YIELD) {
                Thread.yield();
                pacer.yielded(now, threads.tick());
            } else if (next == Pacer.Step.SLEEP && engine.router.prepareSleep()) {
                fabric.sleep(Math.clamp(engine.deadline() - now, 0, longestSleep));
            }
        } catch (RuntimeException | OutOfMemoryError e) {
            // One peer's or job's trouble must not end the thread that all depend on, nor flood the log.
            LOG.error("The data plane's duty cycle failed, and goes on", e);
            LockSupport.parkNanos(CLOSING_STEP / 100);
        }
    }
}
