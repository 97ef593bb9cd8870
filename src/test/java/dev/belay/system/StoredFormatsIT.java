package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Token;
import dev.belay.cli.api.Verification;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.service.checkpoint.Envelope;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * What a release has stored opens in every later one. Each folder of {@code fixtures} was written by the release that
 * brought its format in, and never changes; nor does the puppet's pattern, which it holds.
 */
class StoredFormatsIT {
    @ParameterizedTest
    @CsvSource({"format-1,,", "format-1, format-1,", "format-1, catalog-2, climate"})
    void itOpensWithItsCatalogAndWithout(String fixture, String catalog, String tenant) throws IOException {
        try (LocalCluster cluster = Lab.cluster(fixture + "-" + catalog, "--memory", "64MB", "--belay.lease=2s")) {
            copy(Path.of("fixtures", fixture, "store"), cluster.store());
            if (catalog != null) {
                copy(
                        Path.of("fixtures", catalog, "catalog.db"),
                        Files.createDirectories(cluster.directory().resolve("head"))
                                .resolve("catalog.db"));
            }
            Server node = cluster.startCoordinator("all");
            TestJob job = new TestJob(cluster, "old");

            assertThat(cluster.api().tokens().stream()
                            .filter(token -> token.kind().equals("tenant")))
                    .extracting(Token::name)
                    .containsExactlyElementsOf(Stream.ofNullable(tenant).toList());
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

            // Zeros, a compressed chunk, a pack that two epochs share, and what an operator had decided.
            TestJob shared = new TestJob(cluster, "shared");
            assertThat(shared.status()).matches(its -> its.keep() == 1 && its.replicas() == 2);
            assertThat(cluster.api().epochs("shared")).extracting(Epoch::pinned).containsExactly(false, true);
            ranks = shared.launch(node).protect("zeros", 2 << 20).protect("more", 100);
            assertThat(ranks.restore()).isEqualTo(2);
            ranks.succeed("invert zeros 0 " + (1 << 20)).verify(1).expect("peek 0 log 8992 1", 0);
            assertThat(shared.verify())
                    .extracting(Verification.Checked::verdict)
                    .containsExactly("sound", "sound");
        }
    }

    @Test
    void itsFilesAreExportedAndALaterFormatIsRefused() throws IOException {
        try (LocalCluster cluster = Lab.cluster("fixture-export")) {
            copy(Path.of("fixtures/format-1/store"), cluster.store());
            Path tree = cluster.directory().resolve("out/tree");
            Supplier<Child> export = () -> cluster.start(
                    "export",
                    Map.of("BELAY_HOME", cluster.directory().toString()),
                    cluster.distribution().launcher(),
                    "export",
                    "files",
                    "--store",
                    cluster.store(),
                    "--to",
                    tree.getParent());

            export.get().awaitSuccess();
            assertThat(tree.resolve("empty")).isEmptyDirectory();
            assertThat(tree.resolve("link")).isSymbolicLink().hasContent("kept");
            assertThat(Files.getPosixFilePermissions(tree.resolve("link")))
                    .isEqualTo(PosixFilePermissions.fromString("rw-r-----"));
            assertThat(Files.getLastModifiedTime(tree.resolve("link")).to(TimeUnit.NANOSECONDS))
                    .isEqualTo(1_700_000_000_123_456_789L);

            Files.write(cluster.store().resolve("belay-store"), new Envelope("store", 2).sealJson(Map.of()));
            Child refused = export.get();
            assertThat(refused.awaitExit()).isOne();
            assertThat(refused.output()).contains("format version 2", "upgrade Belay");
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
