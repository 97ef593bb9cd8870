package dev.belay.system.bench;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belay.cli.local.Child;
import dev.belay.dataplane.ChunkKey;
import dev.belay.dataplane.DataPlane;
import dev.belay.dataplane.Loan;
import dev.belay.dataplane.Tuning;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.dataplane.fabric.Region;
import dev.belay.dataplane.sys.SharedMemory;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.foreign.MemorySegment;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;

/**
 * A process with data planes and a pool of chunks, which are the same in every such process. It prints its endpoints,
 * and then answers commands:
 *
 * <pre>
 * peers ENDPOINT…      they are named by their places, from 0
 * pull MILLISECONDS    pulls from peer 0, and gives the bytes and nanoseconds
 * move MILLISECONDS    the same, but checks only what the slots have once the clock has stopped
 * greet FROM TO        pulls one chunk from each of these peers
 * memory               gives the bytes in use, on the heap and off it, and the open descriptors
 * </pre>
 */
final class PlaneNode {
    static final int CHUNK = 1 << 20;
    private static final int HUGE_PAGE = 2 << 20;

    /** As many as an agent has for one image. */
    private static final int PULLS_AT_ONCE = 8;

    private final List<DataPlane> planes = new ArrayList<>();
    private final Region[] slots;
    private final long[] checksums;
    /** The chunk that each slot has. It gets another with each pull, so bytes that never came cannot pass. */
    private final int[] contents;

    private record Lent(Region region) implements Loan {
        @Override
        public int length() {
            return CHUNK;
        }

        @Override
        public void close() {}
    }

    private PlaneNode(FabricConfig config, int chunks, int planeCount) throws IOException {
        slots = new Region[chunks];
        checksums = new long[chunks];
        contents = new int[chunks];
        SharedMemory pool = SharedMemory.create("chunks", (long) chunks * CHUNK);
        for (long at = 0; at < pool.segment().byteSize(); at += HUGE_PAGE) {
            pool.populate(at, HUGE_PAGE);
        }
        MemorySegment noise = MemorySegment.ofArray(
                new SplittableRandom(1).longs(CHUNK / 8 + chunks).toArray());
        for (int i = 0; i < planeCount; i++) {
            Region[] own = i == 0 ? slots : new Region[chunks];
            DataPlane plane = DataPlane.start(config, Tuning.DEFAULTS, key -> new Lent(own[(int) key.low()]));
            planes.add(plane);
            for (int slot = 0; slot < chunks; slot++) {
                own[slot] = plane.register(pool.segment().asSlice((long) slot * CHUNK, CHUNK));
            }
        }
        for (int slot = 0; slot < chunks; slot++) {
            slots[slot].memory().copyFrom(noise.asSlice(slot * JAVA_LONG.byteSize(), CHUNK));
            checksums[slot] = checksum(slot);
            contents[slot] = slot;
        }
    }

    /** The fabric is {@code sockets} or a verbs device. The number of chunks is even. */
    static Child start(Bench bench, List<String> options, String fabric, int chunks, int planes) {
        String classPath = System.getProperty("java.class.path");
        return bench.start("plane", Bench.java(options, classPath, PlaneNode.class, fabric, chunks, planes));
    }

    static void introduce(Child one, Child other) {
        one.tell("peers " + other.awaitLine("endpoints "));
        other.tell("peers " + one.awaitLine("endpoints "));
        Bench.answer(one);
        Bench.answer(other);
    }

    public static void main(String[] arguments) throws IOException {
        FabricConfig config = arguments[0].equals("sockets")
                ? FabricConfig.defaults().withKind(FabricConfig.Kind.SOCKETS)
                : FabricConfig.defaults().withKind(FabricConfig.Kind.VERBS).withVerbs(List.of(arguments[0]), List.of());
        var node = new PlaneNode(config, Integer.parseInt(arguments[1]), Integer.parseInt(arguments[2]));
        System.out.println("endpoints "
                + String.join(" ", node.planes.stream().map(DataPlane::endpoint).toList()));
        var commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line = commands.readLine(); line != null; line = commands.readLine()) {
            System.out.println("= " + node.obey(List.of(line.split(" "))));
        }
    }

    private String obey(List<String> words) throws IOException {
        return switch (words.getFirst()) {
            case "peers" -> peers(words.subList(1, words.size()));
            case "pull" -> pull(Long.parseLong(words.get(1)), slot -> pullAndCheck("0", slot));
            case "move" -> pull(Long.parseLong(words.get(1)), slot -> pull("0", slot));
            case "greet" -> greet(Integer.parseInt(words.get(1)), Integer.parseInt(words.get(2)));
            case "memory" -> memory();
            default -> throw new IllegalArgumentException("There is no command " + words);
        };
    }

    private String peers(List<String> endpoints) {
        Map<String, String> byNode = new HashMap<>();
        endpoints.forEach(endpoint -> byNode.put(Integer.toString(byNode.size()), endpoint));
        planes.forEach(plane -> plane.peers(byNode));
        return Integer.toString(byNode.size());
    }

    private String pull(long millis, IntFunction<CompletableFuture<Void>> intoSlot) {
        var pulled = new AtomicInteger();
        var ends = new ArrayList<CompletableFuture<Void>>();
        long start = System.nanoTime();
        for (int slot = 0; slot < PULLS_AT_ONCE; slot++) {
            ends.add(new CompletableFuture<>());
            new Chain(intoSlot, start + millis * 1_000_000, pulled, ends.getLast()).pullInto(slot, slots.length);
        }
        ends.forEach(CompletableFuture::join);
        long nanos = System.nanoTime() - start;
        IntStream.range(0, slots.length).forEach(this::check);
        return (long) pulled.get() * CHUNK + " " + nanos;
    }

    /** One pull after another, into slots that no other chain uses. */
    private record Chain(
            IntFunction<CompletableFuture<Void>> intoSlot,
            long deadline,
            AtomicInteger pulled,
            CompletableFuture<Void> end) {
        void pullInto(int slot, int slots) {
            var _ = intoSlot.apply(slot).whenComplete((_, failure) -> {
                pulled.incrementAndGet();
                if (failure != null) {
                    end.completeExceptionally(failure);
                } else if (System.nanoTime() - deadline < 0) {
                    pullInto((slot + PULLS_AT_ONCE) % slots, slots);
                } else {
                    end.complete(null);
                }
            });
        }
    }

    private CompletableFuture<Void> pull(String peer, int slot) {
        contents[slot] = (contents[slot] + 1) % slots.length;
        return planes.getFirst().pull(peer, new ChunkKey(0, 0, contents[slot]), slots[slot], CHUNK);
    }

    private CompletableFuture<Void> pullAndCheck(String peer, int slot) {
        return pull(peer, slot).thenRun(() -> check(slot));
    }

    private void check(int slot) {
        if (checksum(slot) != checksums[contents[slot]]) {
            throw new IllegalStateException("Chunk " + contents[slot] + " came with wrong bytes");
        }
    }

    private long checksum(int slot) {
        var crc = new CRC32C();
        crc.update(slots[slot].memory().asByteBuffer());
        return crc.getValue();
    }

    private String greet(int from, int to) {
        for (int peer = from; peer < to; peer++) {
            pullAndCheck(Integer.toString(peer), 0).join();
        }
        return Integer.toString(planes.getFirst().stats().peers().size());
    }

    private static String memory() throws IOException {
        ManagementFactory.getMemoryMXBean().gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        long direct = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .mapToLong(BufferPoolMXBean::getMemoryUsed)
                .sum();
        try (var descriptors = Files.list(Path.of("/proc/self/fd"))) {
            return heap + direct + " " + descriptors.count();
        }
    }
}
