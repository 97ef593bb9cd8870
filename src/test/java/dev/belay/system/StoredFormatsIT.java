package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What a release has stored opens in every later one. Each folder of {@code fixtures} was written by the release that
 * brought its format in, and never changes; nor does the puppet's pattern, which it holds.
 */
class StoredFormatsIT {
    @ParameterizedTest
    @CsvSource({"format-1, true", "format-1, false"})
    void itOpensWithItsCatalogAndWithout(String fixture, boolean withCatalog) throws IOException {
        try (LocalCluster cluster = Lab.cluster(fixture + "-" + withCatalog, "--memory", "64MB", "--belay.lease=2s")) {
            Path source = Path.of("fixtures", fixture);
            copy(source.resolve("store"), cluster.store());
            if (withCatalog) {
                copy(
                        source.resolve("catalog.db"),
                        Files.createDirectories(cluster.directory().resolve("head"))
                                .resolve("catalog.db"));
            }
            Server node = cluster.startCoordinator("all");
            TestJob job = new TestJob(cluster, "old");

            assertThat(cluster.api().epochs("old")).extracting(Epoch::step).containsExactly(20L, 10L);
            Ranks ranks = job.launch(node, node)
                    .protect("grid", 3001)
                    .protect("größe", 0)
                    .resume(20);
            assertThat(ranks.get(1).ask("recv 0").number())
                    .as("the message that was in flight")
                    .isEqualTo(42);
            ranks.save(30, DURABLE);
            cluster.api().restart("old", 1L);
            ranks.resume(10);
        }
    }

    private static void copy(Path from, Path to) throws IOException {
        try (Stream<Path> paths = Files.walk(from)) {
            for (Path path : paths.toList()) {
                Files.copy(path, to.resolve(from.relativize(path)));
            }
        }
    }
}
