package dev.belay.dataplane.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs a command, or JUnit classes, on the real verbs stack: in the Soft-RoCE guest of {@code src/test/lab/rdma-vm},
 * whose header describes its devices. Each run is one boot, and fails the calling test unless it succeeds.
 *
 * <p>Give a class that needs the guest a name that Surefire does not pick up, such as {@code VerbsInGuest}.
 */
public final class Guest {
    private static final Path SCRIPT = Path.of("src/test/lab/rdma-vm");

    private final List<String> scriptOptions = new ArrayList<>();
    private final List<String> jvmOptions = new ArrayList<>(Jvm.LIGHT);
    private final Map<String, String> settings = new LinkedHashMap<>();
    private final Map<String, String> environment = new LinkedHashMap<>();

    /** Lets the guest's writes under this one directory reach the host. */
    public Guest writable(Path directory) {
        scriptOptions.addAll(List.of("--rw", directory.toString()));
        return this;
    }

    public Guest timeout(Duration timeout) {
        settings.put("RDMA_VM_TIMEOUT", Long.toString(timeout.toSeconds()));
        return this;
    }

    /** One is the default, and the most stable. */
    public Guest cpus(int count) {
        settings.put("RDMA_VM_CPUS", Integer.toString(count));
        return this;
    }

    public Guest environment(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Sets a system property for {@link #runTests} and {@link #runMain}. */
    public Guest property(String name, String value) {
        jvmOptions.add("-D" + name + "=" + value);
        return this;
    }

    /** Runs JUnit classes in one JVM. There must be a test, and all must run and pass. Returns the output. */
    public String runTests(Class<?>... classes) throws IOException, InterruptedException {
        return runMain(
                GuestTests.class, List.of(classes).stream().map(Class::getName).toArray(String[]::new));
    }

    /** Runs a main class with this JVM and class path. Returns the output. */
    public String runMain(Class<?> main, String... arguments) throws IOException, InterruptedException {
        return run(Jvm.command(jvmOptions, main.getName(), List.of(arguments)).toArray(String[]::new));
    }

    /** Runs a command as root, in the current directory. Returns its output, which is also shown as it comes. */
    public String run(String... command) throws IOException, InterruptedException {
        var builder = new ProcessBuilder(script().toString()).redirectErrorStream(true);
        builder.command().addAll(scriptOptions);
        builder.command().add("--");
        builder.command().addAll(List.of(command));
        builder.environment().putAll(settings);
        builder.environment().putAll(environment);
        builder.environment().put("RDMA_VM_ENV", String.join(" ", environment.keySet()));
        Process process = builder.start();
        try (BufferedReader lines = process.inputReader(StandardCharsets.UTF_8)) {
            var output = new StringBuilder();
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                System.out.println("guest: " + line);
                output.append(line).append('\n');
            }
            assertThat(process.waitFor())
                    .as("the guest's exit status (124: timed out; 125: the guest itself failed), after%n%s", output)
                    .isZero();
            return output.toString();
        } finally {
            process.destroy();
        }
    }

    /** For code that runs inside the guest: runs a shell command there, such as {@code ip} or {@code tc}. */
    public static void shell(String command) throws IOException, InterruptedException {
        // On the host, such a command would change the developer's network.
        assertThat(Path.of("/dev/.command")).as("the mark of the guest").exists();
        var builder = new ProcessBuilder("/bin/sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + command);
        builder.environment().remove("LD_PRELOAD");
        Process process = builder.redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as("%s: %s", command, output).isZero();
    }

    private static Path script() throws IOException {
        Path start = Path.of("").toAbsolutePath();
        for (Path directory = start; directory != null; directory = directory.getParent()) {
            if (Files.isExecutable(directory.resolve(SCRIPT))) {
                return directory.resolve(SCRIPT);
            }
        }
        throw new IOException("There is no " + SCRIPT + " in or above " + start);
    }
}
