package dev.belay.cli.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belay.cli.text.Units;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** A process that a {@link LocalCluster} started. Its output goes to a log, and every wait for it is bounded. */
public final class Child {
    private static final long SHORTEST_POLL_NANOS = 5_000_000;
    private static final long LONGEST_POLL_NANOS = 200_000_000;
    private static final int TAIL_LINES = 25;

    private final String name;
    private final Process process;
    private final Path log;
    private final Duration patience;
    private int consumed;

    Child(String name, ProcessBuilder builder, Path log, Duration patience) {
        this.name = name;
        this.log = log;
        this.patience = patience;
        try {
            process = builder.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    public boolean alive() {
        return process.isAlive();
    }

    /** All that it has printed. */
    public String output() {
        try {
            return new String(Files.readAllBytes(log), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a line to its standard input. */
    public void tell(String line) {
        try {
            process.getOutputStream().write((line + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException _) {
            throw failure("is gone, and cannot be told '" + line + "'");
        }
    }

    /** Waits for the next line that begins with this prefix, and returns the rest of it. */
    public String awaitLine(String prefix) {
        Pattern line = Pattern.compile("^" + Pattern.quote(prefix) + "(.*)\n", Pattern.MULTILINE);
        return await("print '" + prefix + "'", () -> {
            var match = line.matcher(output());
            if (!match.find(consumed)) {
                return Optional.empty();
            }
            consumed = match.end();
            return Optional.of(match.group(1));
        });
    }

    /** Waits for something that this process should bring about, and fails at once if it exits instead. */
    public void awaitThat(String goal, BooleanSupplier done) {
        await(goal, () -> done.getAsBoolean() ? Optional.of(true) : Optional.empty());
    }

    public int awaitExit() {
        awaitThat("exit", () -> !alive());
        return process.exitValue();
    }

    public void awaitSuccess() {
        if (awaitExit() != 0) {
            throw failure("exited with " + process.exitValue());
        }
    }

    /** {@code kill -9}, of it and all that it started. */
    public void kill() {
        if (alive()) {
            List<ProcessHandle> descendants = process.descendants().toList();
            process.destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
            awaitExit();
        }
    }

    private <T> T await(String goal, Supplier<Optional<T>> attempt) {
        long start = System.nanoTime();
        while (true) {
            // Read before the attempt, so that the last words of a process still count.
            boolean wasAlive = alive();
            Optional<T> result = attempt.get();
            if (result.isPresent()) {
                return result.get();
            }
            if (!wasAlive) {
                throw failure("exited with " + process.exitValue() + " and did not " + goal);
            }
            long waited = System.nanoTime() - start;
            if (waited > patience.toNanos()) {
                throw failure("did not " + goal + " within " + Units.time(patience));
            }
            LockSupport.parkNanos(Math.clamp(waited / 50, SHORTEST_POLL_NANOS, LONGEST_POLL_NANOS));
        }
    }

    private LocalFailure failure(String what) {
        List<String> lines = output().lines().toList();
        List<String> tail = lines.subList(Math.max(0, lines.size() - TAIL_LINES), lines.size());
        return new LocalFailure(name + " " + what + ". The end of its log:\n"
                + String.join("\n", tail).indent(4));
    }
}
