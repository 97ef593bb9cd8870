package dev.belay.cli.run;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.belay.cli.files.Libc;
import dev.belay.cli.files.Names;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A child process that gets its arguments and environment byte for byte, and does not outlive this one. */
public final class Spawned {
    private static final Duration TERM_PATIENCE = Duration.ofMinutes(1);
    private static final int OPAQUE_BYTES = 512;
    private static final int POSIX_SPAWN_SETSIGMASK = 8;

    private final int pid;
    private final CompletableFuture<Integer> exit = new CompletableFuture<>();

    /**
     * Only the main thread may call it: the child is killed when the thread that started it ends.
     *
     * @param descriptors what its descriptors 0, 1, 2… are to be, of which it gets no others
     */
    public Spawned(List<String> command, Map<String, String> variables, int... descriptors) throws IOException {
        try (var arena = Arena.ofConfined()) {
            MemorySegment actions = arena.allocate(OPAQUE_BYTES, Long.BYTES);
            MemorySegment attributes = arena.allocate(OPAQUE_BYTES, Long.BYTES);
            MemorySegment child = arena.allocate(JAVA_INT);
            Libc.call("posix_spawn_file_actions_init", actions);
            Libc.call("posix_spawnattr_init", attributes);
            Libc.call("posix_spawnattr_setflags", attributes, POSIX_SPAWN_SETSIGMASK);
            for (int to = 0; to < descriptors.length; to++) {
                Libc.call("posix_spawn_file_actions_adddup2", actions, descriptors[to], to);
            }
            for (String open : Objects.requireNonNull(new File("/proc/self/fd").list())) {
                if (Integer.parseInt(open) >= descriptors.length) {
                    Libc.call("posix_spawn_file_actions_addclose", actions, Integer.parseInt(open));
                }
            }
            Stream<String> line = Stream.concat(Stream.of("setpriv", "--pdeathsig", "KILL", "--"), command.stream());
            int error = Libc.call(
                    "posix_spawnp",
                    child,
                    "setpriv",
                    actions,
                    attributes,
                    array(arena, line),
                    array(arena, environment(variables)));
            Libc.call("posix_spawn_file_actions_destroy", actions);
            if (error != 0) {
                throw new IOException(
                        "Cannot start setpriv, of util-linux: " + new Libc.Errno(error).getMessage() + ".");
            }
            pid = child.get(JAVA_INT, 0);
        }
        Thread.ofPlatform().daemon().start(this::reap);
    }

    /** With this process's standard streams. */
    public static Spawned of(List<String> command, Map<String, String> variables) throws IOException {
        return new Spawned(command, variables, 0, 1, 2);
    }

    /** Its exit code, or 128 plus the signal that ended it. */
    public CompletableFuture<Integer> exit() {
        return exit;
    }

    public void signal(int number) {
        if (!exit.isDone()) {
            Signals.send(pid, number);
        }
    }

    /** Asks it to end, and makes it if it does not. */
    void end() {
        signal(Signals.TERM);
        if (exit.copy()
                        .completeOnTimeout(-1, TERM_PATIENCE.toSeconds(), TimeUnit.SECONDS)
                        .join()
                < 0) {
            signal(Signals.KILL);
        }
        exit.join();
    }

    Stream<ProcessHandle> children() {
        return exit.isDone() ? Stream.empty() : ProcessHandle.of(pid).stream().flatMap(ProcessHandle::children);
    }

    private void reap() {
        try (var arena = Arena.ofConfined()) {
            MemorySegment word = arena.allocate(JAVA_INT);
            Libc.call("waitpid", pid, word, 0);
            int status = word.get(JAVA_INT, 0);
            exit.complete((status & 0x7f) == 0 ? status >> 8 : 128 + (status & 0x7f));
        } catch (IOException e) {
            exit.completeExceptionally(e);
        }
    }

    private static Stream<String> environment(Map<String, String> changes) throws IOException {
        Stream<String> inherited = Stream.of(Names.text(Files.readAllBytes(Path.of("/proc/self/environ")))
                        .split("\0", -1))
                .filter(entry -> entry.contains("=") && !entry.startsWith(Signals.JVM_SIGNAL_VARIABLE))
                .filter(entry -> !changes.containsKey(entry.substring(0, entry.indexOf('='))));
        return Stream.concat(
                inherited, changes.entrySet().stream().map(change -> change.getKey() + "=" + change.getValue()));
    }

    private static MemorySegment array(Arena arena, Stream<String> texts) {
        long[] pointers =
                texts.mapToLong(text -> Libc.cString(arena, text).address()).toArray();
        return arena.allocateFrom(JAVA_LONG, Arrays.copyOf(pointers, pointers.length + 1));
    }
}
