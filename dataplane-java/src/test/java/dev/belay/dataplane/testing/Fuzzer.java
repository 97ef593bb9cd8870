package dev.belay.dataplane.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Runs Jazzer, in a JVM of its own, on a public class with a {@code public static void fuzzerTestOneInput}. Anything
 * that the method throws is a finding, and fails the calling test.
 *
 * <p>A run is seeded and has a set number of inputs. With {@code -Dbelay.fuzz.seconds=N} it takes that long instead,
 * from a new seed. {@code -Dbelay.fuzz.input=FILE} replays a finding. Findings are kept in {@code target/fuzz}.
 */
public final class Fuzzer {
    private static final int LONGEST_INPUT = 1024;
    private static final int SHOWN_CHARACTERS = 12_000;

    private Fuzzer() {}

    /** The examples are well-formed inputs to start from. */
    public static void run(Class<?> target, int inputs, byte[]... examples) throws IOException, InterruptedException {
        Path home = Files.createDirectories(Path.of("target/fuzz", target.getSimpleName()));
        Path corpus = Files.createTempDirectory(home, "corpus");
        for (int i = 0; i < examples.length; i++) {
            Files.write(corpus.resolve("example-" + i), examples[i]);
        }
        // Jazzer lengthens inputs only slowly, and a target that plays a script needs long ones from the start.
        SplittableRandom random = new SplittableRandom(1);
        for (int i = 0; i < 16; i++) {
            byte[] noise = new byte[LONGEST_INPUT >> i % 4];
            random.nextBytes(noise);
            Files.write(corpus.resolve("noise-" + i), noise);
        }
        Integer seconds = Integer.getInteger("belay.fuzz.seconds");
        List<String> arguments = new ArrayList<>(List.of(
                "--target_class=" + target.getName(),
                "--instrumentation_includes=dev.belay.**",
                // Its bug detectors would otherwise be woven into every library, which takes longer than a short run.
                "--custom_hook_includes=dev.belay.**",
                // This one takes any connection for a finding, even that of a test to itself.
                "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.ServerSideRequestForgery",
                "--reproducer_path=" + home,
                "-artifact_prefix=" + home + "/",
                "-timeout=60",
                // Linux hands a child the peak of its parent, so this must be above the test JVM's own.
                "-rss_limit_mb=12288",
                "-max_len=" + LONGEST_INPUT));
        arguments.addAll(
                seconds == null ? List.of("-seed=1", "-runs=" + inputs) : List.of("-max_total_time=" + seconds));
        arguments.add(System.getProperty("belay.fuzz.input", corpus.toString()));
        List<String> options = new ArrayList<>(seconds == null ? Jvm.LIGHT : List.of("-XX:+UseSerialGC"));
        options.addAll(List.of("-Xmx1g", "-XX:+EnableDynamicAgentLoading", "-XX:-OmitStackTraceInFastThrow"));

        Path log = home.resolve("log");
        Process jazzer = new ProcessBuilder(Jvm.command(options, "com.code_intelligence.jazzer.Jazzer", arguments))
                .redirectErrorStream(true)
                .redirectOutput(log.toFile())
                .start();
        try {
            int status = jazzer.waitFor();
            // An input may be echoed, so the log need not be UTF-8.
            String output = Files.readString(log, StandardCharsets.ISO_8859_1);
            String tail = output.substring(Math.max(0, output.length() - SHOWN_CHARACTERS));
            assertThat(status).as("Jazzer's exit status, after%n%s", tail).isZero();
            output.lines()
                    .filter(line -> line.contains("DONE"))
                    .forEach(line -> System.out.println(target.getSimpleName() + " " + line));
        } finally {
            jazzer.destroyForcibly();
        }
    }
}
