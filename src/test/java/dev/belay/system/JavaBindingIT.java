package dev.belay.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.SystemTest;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ranks written in Java, on the distribution's jar. {@link JavaRank} has nothing else on its class path. */
class JavaBindingIT extends SystemTest {
    @Test
    void anExceptionIsADeathAndACleanExitIsNot() {
        List<Child> ranks = launch("first");
        assertThat(ranks).map(rank -> rank.awaitLine("began at ")).containsOnly("step 0 with 0");
        assertThat(ranks.getFirst().awaitLine("before any send: ")).isEqualTo("TIMEOUT");
        assertThat(ranks)
                .map(rank -> rank.awaitLine("got "))
                .containsExactly("10000 bytes from 1", "10000 bytes from 0");
        assertThat(ranks).map(rank -> rank.awaitLine("misuse: ")).allMatch(said -> said.contains("'scratch'"));
        ranks.forEach(rank -> rank.tell("throw"));
        job.awaitState("failed");

        ranks = launch("second");
        assertThat(ranks).map(rank -> rank.awaitLine("began at ")).containsExactly("step 1 with 2", "step 1 with 1");
        ranks.forEach(rank -> rank.awaitLine("misuse: "));
        ranks.get(0).tell("exit");
        ranks.get(1).tell("detach");
        ranks.forEach(Child::awaitSuccess);
        job.awaitState("finished");
    }

    @Test
    void streamsReadingAndMovingRegions() {
        Child rank = job.start(a, 0, 1, java(JavaStreams.class, System.getProperty("java.class.path")))
                .process();
        assertThat(rank.awaitLine("ask: ")).isEqualTo("for regions");
        job.checkpoint(Level.DURABLE);
        rank.tell("it is saved");
        assertThat(rank.awaitLine("ask: ")).isEqualTo("for streams");
        job.checkpoint(Level.DURABLE);
        rank.awaitSuccess();
    }

    private List<Child> launch(String launch) {
        Object[] command = java(JavaRank.class, "target/test-classes");
        job.with("BELAY_LAUNCH", launch);
        return IntStream.range(0, 2)
                .mapToObj(rank -> job.start(rank == 0 ? a : b, rank, 2, command).process())
                .toList();
    }

    private Object[] java(Class<?> program, String classPath) {
        Path lib = lab.cluster().distribution().root().resolve("lib");
        return new Object[] {
            lib.resolve("runtime/bin/java"),
            "--enable-native-access=ALL-UNNAMED",
            "-cp",
            lib.resolve("java/belay-client.jar") + ":" + classPath,
            program.getName()
        };
    }
}
