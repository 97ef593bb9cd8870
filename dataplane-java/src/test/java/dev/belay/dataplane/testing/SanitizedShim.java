package dev.belay.dataplane.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.sys.EventFd;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Runs JUnit classes in a JVM whose JNI libraries have the address and undefined-behaviour sanitizers. */
public final class SanitizedShim {
    private static final Path MODULE = Path.of("../dataplane-native").toAbsolutePath();

    private SanitizedShim() {}

    /** Builds the libraries, and returns the command. The classes may be those of the shim's own tests. */
    public static String[] command(String... classes) throws IOException, InterruptedException {
        run(
                "make",
                "--silent",
                "--directory=" + MODULE,
                "SANITIZE=address,undefined",
                "ARCH=" + System.getProperty("os.arch"),
                "JDK=" + System.getProperty("java.home"));
        List<String> options = new ArrayList<>(Jvm.LIGHT);
        options.add("-cp");
        options.add(String.join(
                File.pathSeparator,
                MODULE.resolve("target/sanitized").toString(),
                MODULE.resolve("target/test-classes").toString(),
                System.getProperty("java.class.path")));
        // With the runtime preloaded, what Java allocates off the heap has red zones too. The JVM needs SIGSEGV for
        // itself, and frees little at its exit.
        Stream<String> environment = Stream.of(
                "env",
                "LD_PRELOAD=" + run("cc", "-print-file-name=libasan.so").strip(),
                "ASAN_OPTIONS=handle_segv=0:allow_user_segv_handler=1:detect_leaks=0:malloc_context_size=0");
        return Stream.concat(
                        environment, Jvm.command(options, SanitizedShim.class.getName(), List.of(classes)).stream())
                .toArray(String[]::new);
    }

    /** The command must succeed. Returns its output. */
    public static String run(String... command) throws IOException, InterruptedException {
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = process.inputReader().readAllAsString();
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    public static void main(String[] classes) throws IOException {
        EventFd.create().close();
        assertThat(Files.readString(Path.of("/proc/self/maps")))
                .as("only the sanitized shim brings this in")
                .contains("libubsan");
        GuestTests.main(classes);
    }
}
