package dev.belay.cli.bench;

import dev.belay.cli.api.Api;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.LocalFailure;
import dev.belay.cli.local.Server;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntConsumer;
import java.util.stream.Stream;

/** The servers, ranks and folders of one row of the benchmark. Closing it, or the end of this JVM, removes them all. */
final class Rig implements AutoCloseable {
    static final String JOB = "bench";

    /** Whose files the floors' are, as a peer's are its own. */
    static final String PLAIN = "plain";

    private static final long MIB = 1 << 20;
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final Shape shape;
    private final LocalCluster cluster;
    private final Path tmpfs;

    /** The servers' pools get room for four times {@code bytes}. */
    Rig(Shape shape, String row, long bytes) throws IOException {
        this.shape = shape;
        var options = List.of("--fabric", "sockets", "--memory", 4 * Math.ceilDiv(bytes, MIB) + 256 + "MB");
        Path logs = shape.logs();
        cluster = new LocalCluster(shape.disk(), logs == null ? null : logs.resolve(row), PATIENCE, options);
        tmpfs = Files.createTempDirectory(shape.tmpfs().toAbsolutePath(), "belay-");
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    LocalCluster cluster() {
        return cluster;
    }

    /** Belay's ranks, not yet attached. */
    Ranks launch(Server node) {
        return launch(node, shape.ranks(), shape.size());
    }

    Ranks launch(Server node, int count, long size) {
        Path program = cluster.distribution().program("bench-rank");
        return new Ranks(
                cluster.launch(
                        JOB,
                        Collections.nCopies(count, node),
                        program,
                        size,
                        folder(tmpfs, PLAIN),
                        folder(cluster.directory(), PLAIN)),
                1);
    }

    /** A peer's ranks, which find what its earlier launches left. */
    Ranks launchPeer(String name) {
        String own = "peer-" + name;
        var launcher = cluster.start(
                own,
                Map.of(),
                Objects.requireNonNull(shape.peers().get(name)).toAbsolutePath(),
                name,
                shape.ranks(),
                shape.size(),
                folder(tmpfs, own),
                folder(cluster.directory(), own));
        return new Ranks(List.of(launcher), shape.ranks());
    }

    /** Launches a peer for one checkpoint. */
    Ranks.Marks saveWithPeer(String name, long step) {
        Ranks ranks = launchPeer(name);
        ranks.run("restore", step);
        Ranks.Marks marks = ranks.save("checkpoint", step);
        long onDisk = Folders.sizes(cluster.directory().resolve("peer-" + name)).values().stream()
                .mapToLong(Long::longValue)
                .sum();
        if (onDisk < shape.ranks() * shape.size()) {
            throw new LocalFailure(name + " called its checkpoint durable with only " + onDisk + " bytes on disk.");
        }
        ranks.finish();
        return marks;
    }

    /** Deletes what the floors and the peers wrote, so that freeing it is in nobody's time. */
    void clear() {
        Stream.concat(Stream.of(PLAIN), shape.peers().keySet().stream().map(name -> "peer-" + name))
                .forEach(owner -> {
                    Folders.empty(tmpfs.resolve(owner));
                    Folders.empty(cluster.directory().resolve(owner));
                });
    }

    /** Gives each contender a turn in every round, from 1. Who goes first rotates, so that drift falls on all alike. */
    void takeTurns(List<IntConsumer> contenders) {
        var order = new ArrayList<>(contenders);
        for (int round = 1; round <= shape.rounds(); round++) {
            for (IntConsumer contender : order) {
                contender.accept(round);
            }
            Collections.rotate(order, 1);
        }
    }

    /** What {@code belay_tier_bytes_total} says on these servers together. */
    long tierBytes(String tier, String direction, Server... servers) {
        return Stream.of(servers)
                .flatMap(server ->
                        new Api(server.url(), cluster.token()).metrics().lines())
                .filter(line -> line.startsWith("belay_tier_bytes_total{")
                        && line.contains("tier=\"" + tier + '"')
                        && line.contains("direction=\"" + direction + '"'))
                .map(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .reduce(Long::sum)
                .orElseThrow(() -> new LocalFailure("No server counts the bytes " + direction + " for " + tier + "."));
    }

    /** Times a load, all of whose bytes must come to this node from the tier that is being measured. */
    Ranks.Marks loadFrom(String tier, Server node, long bytes, Ranks ranks, String operation, long step) {
        long before = tierBytes(tier, "restored", node);
        Ranks.Marks marks = ranks.load(operation, step);
        long came = tierBytes(tier, "restored", node) - before;
        if (came < bytes) {
            throw new LocalFailure("Only " + came + " of " + bytes + " bytes came from the tier '" + tier + "'.");
        }
        return marks;
    }

    @Override
    public synchronized void close() {
        cluster.close();
        Folders.empty(tmpfs);
        try {
            Files.deleteIfExists(tmpfs);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path folder(Path parent, String name) {
        try {
            return Files.createDirectories(parent.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
