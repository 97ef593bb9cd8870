package dev.belay.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belay.cli.files.Libc;
import java.io.ByteArrayOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/**
 * A program in a PID namespace of its own, so that its process ids are free wherever it is restored. The namespace's
 * first process is a shell, which reports the program's exit code on descriptor 3. All that it has from outside is pipes.
 */
final class Tree {
    private static final int O_RDONLY_CLOEXEC = 0x80000;
    private static final List<String> NAMESPACE = List.of("unshare", "--pid", "--fork", "--kill-child");

    private final List<String> pipes = new ArrayList<>();
    private final Spawned parent;
    private final CompletableFuture<Integer> exit;

    /** The command becomes the parent of the namespace's first process. */
    Tree(List<String> command) throws IOException {
        List<Pipe> ends = List.of(Pipe.open(), Pipe.open(), Pipe.open());
        for (Pipe end : ends) {
            pipes.add(end.name());
        }
        int nothing = Libc.call("open", "/dev/null", O_RDONLY_CLOEXEC);
        parent = new Spawned(
                command,
                Map.of(),
                nothing,
                ends.get(0).writer(),
                ends.get(1).writer(),
                ends.get(2).writer());
        Libc.call("close", nothing);
        var status = new ByteArrayOutputStream();
        exit = CompletableFuture.allOf(
                        ends.get(0).drainTo(new FileOutputStream(FileDescriptor.out)),
                        ends.get(1).drainTo(new FileOutputStream(FileDescriptor.err)),
                        ends.get(2).drainTo(status),
                        parent.exit())
                .thenApply(_ -> status.size() == 0
                        ? 128 + Signals.KILL
                        : Integer.parseInt(status.toString(UTF_8).strip()));
    }

    static Tree start(List<String> command) throws IOException {
        return new Tree(inNamespace(Stream.concat(
                Stream.of("setsid", "sh", "-c", "(exec \"$@\" 3>&-); echo $? >&3", "sh"), command.stream())));
    }

    static List<String> inNamespace(Stream<String> command) {
        return Stream.concat(NAMESPACE.stream(), command).toList();
    }

    CompletableFuture<Integer> exit() {
        return exit;
    }

    /** The names of its descriptors 1, 2 and 3. */
    List<String> pipes() {
        return pipes;
    }

    Optional<ProcessHandle> root() {
        return parent.children().findFirst();
    }

    /** Whether it has been left stopped, and nothing traces it any more. */
    boolean isStopped() {
        try {
            Optional<ProcessHandle> root = root();
            String status = root.isEmpty()
                    ? ""
                    : Files.readString(Path.of("/proc/" + root.get().pid() + "/status"), ISO_8859_1);
            return status.contains("State:\tT") && status.contains("TracerPid:\t0");
        } catch (IOException _) {
            return false;
        }
    }

    void signalProgram(int number) {
        root().flatMap(root -> root.children().findFirst()).ifPresent(program -> Signals.send(program.pid(), number));
    }

    void proceed() {
        root().stream()
                .flatMap(root -> Stream.concat(root.descendants(), Stream.of(root)))
                .forEach(process -> Signals.send(process.pid(), Signals.CONT));
    }

    void kill() {
        root().ifPresent(root -> Signals.send(root.pid(), Signals.KILL));
        parent.signal(Signals.KILL);
        exit.join();
    }
}
