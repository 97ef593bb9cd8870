package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The {@code belay} command, through its launcher. */
class CliIT extends SystemTest {
    private final Path launcher = lab.cluster().distribution().launcher();

    @Test
    void anOperatorCheckpointsInspectsRollsBackAndStops() {
        Ranks ranks = job.run(a, b);
        String name = job.name();

        assertThat(belay(0, "checkpoint", name)).contains("Epoch 1 of " + name + " is durable");
        long step = api.epoch(name, 1).step();
        assertThat(belay(0, "status"))
                .containsPattern("(?m)^a +up .*sockets")
                .containsPattern(name + " +running +2/2 +epoch 1");
        assertThat(belay(0, "status", name))
                .containsPattern("(?m)^1 +b +" + ranks.get(1).process().handle().pid() + " +running");
        assertThat(belay(0, "ls", name)).containsPattern("(?m)^1 +durable +" + step + " ");

        job.checkpoint(DURABLE);
        assertThat(belay(0, "restart", name, "--epoch", 1)).contains("rolled back to epoch 1");
        assertThat(ranks.get(0).process().awaitLine("rolled back to ")).isEqualTo(Long.toString(step));
        assertThat(belay(0, "ls", name)).containsPattern("(?m)^2 .*abandoned");

        assertThat(belay(0, "checkpoint", name, "--stop")).contains("The job has stopped.");
        assertThat(ranks.all()).map(rank -> rank.process().awaitExit()).containsOnly(75);
        assertThat(belay(0, "restart", name)).contains("next launch");
    }

    @Test
    void anOperatorSetsPinsVerifiesAndDeletes() throws Exception {
        String name = job.name();
        assertThat(belay(0, "set", name, "--keep", 2, "--replicas", 0)).contains("keep 2, replicas 0");
        assertThat(belay(0, "set", name, "--timeout", "5m")).contains("keep 2, replicas 0", "timeout 5m");
        assertThat(belay(2, "set", name, "--replicas", 8)).contains("replicas");

        Ranks ranks = job.launch(a).protect("state", 100_000).fresh().save(1, DURABLE);
        assertThat(belay(0, "pin", name, 1)).contains("is pinned");
        ranks.save(2, DURABLE).save(3, DURABLE).save(4, DURABLE);
        assertThat(belay(6, "rm", name, "--epoch", 1)).contains("pinned");
        assertThat(belay(0, "verify", name))
                .containsPattern(name + " +1 +sound")
                .containsPattern(name + " +4 +sound");

        try (var packs = Files.list(job.storeDirectory().resolve("packs"))) {
            for (Path pack :
                    packs.filter(file -> file.toString().endsWith(".pack")).toList()) {
                Files.write(pack, new byte[(int) Files.size(pack)]);
            }
        }
        // Only the newest epochs are still in memory, from where the store can be repaired.
        assertThat(belay(1, "verify", name))
                .containsPattern(name + " +1 +damaged")
                .containsPattern(name + " +4 +repaired");
        assertThat(belay(0, "ls", name)).containsPattern("(?m)^1 .*pinned; damaged");

        belay(0, "unpin", name, 1);
        assertThat(belay(0, "rm", name, "--epoch", 3)).contains("deleted");
        ranks.succeed("detach");
        job.awaitState("finished");
        belay(2, "rm", name);
        belay(0, "rm", name, "--all");
        assertThat(api.jobs()).noneMatch(known -> known.name().equals(name));
    }

    @Test
    void jsonIsTheApisOwn() {
        job.run(a, b);
        Epoch epoch = job.checkpoint(DURABLE);

        assertThat(Api.JSON.readTree(belay(0, "ls", job.name(), "--json")))
                .isEqualTo(api.document("jobs", job.name(), "checkpoints"));
        assertThat(Api.JSON
                        .readTree(belay(0, "status", job.name(), "--json"))
                        .at("/lastDurable/step")
                        .asLong())
                .isEqualTo(epoch.step());
        assertThat(Api.JSON.readTree(belay(0, "status", "--json")).path("nodes"))
                .hasSize(2);
        assertThat(Api.JSON
                        .readTree(belay(0, "checkpoint", job.name(), "--no-wait", "--json"))
                        .path("epoch")
                        .asLong())
                .isEqualTo(epoch.epoch() + 1);
    }

    @Test
    void exitCodesSayWhatWentWrong() throws Exception {
        assertThat(belay(2, "chekpoint")).contains("checkpoint");
        assertThat(belay(2, "checkpoint", "x", "--timeout", "soon")).contains("'soon'");
        assertThat(belay(2, "status", "--url", "localhost")).contains("not a URL");
        assertThat(belay(5, "ls", "no-such-job")).contains("no-such-job");
        assertThat(belay(6, "checkpoint", job.set("keep", 3).name())).contains(job.name());

        var noServer =
                Map.of("BELAY_HOME", lab.cluster().directory().resolve("empty").toString());
        assertThat(finished(3, job.start("belay", noServer, launcher, "status")))
                .contains("belay server");
        var wrongToken = Map.of("BELAY_URL", lab.cluster().coordinator().url(), "BELAY_TOKEN", "wrong");
        assertThat(finished(4, job.start("belay", wrongToken, launcher, "status")))
                .containsIgnoringCase("token");

        try (var _ = job.blockStore()) {
            Ranks ranks = job.run(a, b);
            assertThat(belay(0, "checkpoint", job.name(), "--wait", "committed"))
                    .contains("is committed");
            assertThat(belay(7, "checkpoint", job.name(), "--timeout", "1s")).contains("Gave up");
            job.set("timeout", "2s");
            assertThat(belay(1, "checkpoint", job.name(), "--stop")).containsAnyOf("not stopped", "failed");
            try (var _ = ranks.get(1).freeze()) {
                assertThat(belay(1, "checkpoint", job.name())).containsIgnoringCase("rank 1");
            }
        }
    }

    @Test
    void theTarballRunsFromAnywhereThroughALink(@TempDir Path temporary) throws Exception {
        Path folder = Files.createDirectory(temporary.resolve("my tools"));
        Path built = lab.cluster().distribution().root().getParent();
        job.start("tar", Map.of(), "tar", "-C", folder, "-xf", built.resolve(System.getProperty("belay.tarball")))
                .awaitSuccess();
        Path link = Files.createSymbolicLink(temporary.resolve("belay"), Path.of("my tools/belay/bin/belay"));
        var options = Map.of("BELAY_JAVA_OPTS", "-XX:+UseG1GC -showversion");

        assertThat(finished(0, job.start("belay", Map.of(), link, "--help")))
                .contains("server", "status", "Exit codes");
        assertThat(finished(0, job.start("belay", options, link, "--version")))
                .contains("Runtime Environment")
                .containsPattern("belay \\d");
        assertThat(finished(0, job.start("belay", Map.of(), link, "server", "--help")))
                .contains("--role", "--fabric");
        assertThat(folder.resolve("belay/include/belay.h")).isRegularFile();
        assertThat(folder.resolve("belay/lib/libbelay.so")).isRegularFile();
    }

    @Test
    void theBenchmarkMeasuresEverything(@TempDir Path temporary) {
        List<String> rows = List.of("save", "memory", "cold", "tenth", "stream", "partner", "idle");
        Child bench = lab.belay(
                "bench",
                "checkpoint",
                "--size",
                "8MiB",
                "--object",
                "8MiB",
                "--rounds",
                1,
                "--idle",
                "200ms",
                "--dir",
                temporary,
                "--json");
        // Each row starts servers of its own, so each gets a wait of its own.
        rows.forEach(row -> bench.awaitLine("Measuring: " + row));
        String output = finished(0, bench);

        JsonNode results = Api.JSON.readTree(output.substring(output.indexOf('{')));
        assertThat(results.path("rows").propertyNames()).containsExactlyElementsOf(rows);
        assertThat(results.findValues("belay"))
                .allSatisfy(figures -> assertThat(figures).isNotEmpty());
        assertThat(results.findValues("beside").stream().flatMap(JsonNode::valueStream))
                .hasSize(6)
                .allMatch(samples -> samples.path(0).asDouble() > 0);
        assertThat(temporary).isEmptyDirectory();
    }

    private String belay(int exitCode, Object... arguments) {
        return finished(exitCode, lab.belay(arguments));
    }

    private static String finished(int exitCode, Child command) {
        int actual = command.awaitExit();
        assertThat(actual).as(command.output()).isEqualTo(exitCode);
        return command.output();
    }
}
