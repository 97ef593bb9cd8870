package dev.belay.cli.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belay.cli.files.Names;
import dev.belay.cli.files.Scratch;
import dev.belay.cli.files.Snapshots;
import dev.belay.client.Checkpoint;
import dev.belay.client.Rank;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Has CRIU take an image of the program's processes whenever a checkpoint is asked for. */
public final class CriuKeeper implements Keeper {
    private static final String PIPES = "pipes";
    private static final String LOG = "criu.log";
    private static final int ERRORS_SHOWN = 3;
    private static final Duration PATIENCE = Duration.ofMinutes(30);

    private final Workspace workspace;
    private final List<String> command;

    /** Why no image can be taken here; null if one may be. */
    private final @Nullable String obstacle;

    private volatile @Nullable Tree tree;
    private volatile @Nullable Spawned unprotected;
    private volatile boolean terminating;

    public CriuKeeper(Workspace workspace, List<String> command) {
        this.workspace = workspace;
        this.command = command;
        this.obstacle = failure(List.of("criu", "--version"))
                .map(why -> "CRIU does not run (" + why + "): install it")
                .or(() -> failure(Tree.inNamespace(Stream.of("true"))).map(why -> "CRIU needs root (" + why + ")"))
                .orElse(null);
    }

    @Override
    public void restore(Checkpoint saved) throws IOException, InterruptedException {
        if (obstacle != null) {
            throw new IOException("Cannot restore epoch " + saved.epoch() + ": " + obstacle + ".");
        } else if (saved.list(0).stream().noneMatch(entry -> entry.name().equals(Workspace.OWN + PIPES))) {
            throw new IOException(
                    "Epoch " + saved.epoch() + " has no process image. Use another job name, or --fresh.");
        }
        try (Scratch scratch = workspace.restore(saved)) {
            Path images = scratch.path().resolve(Workspace.OWN);
            List<String> line = criu("restore", images);
            List<String> pipes = Files.readAllLines(images.resolve(PIPES));
            for (int i = 0; i < pipes.size(); i++) {
                line.addAll(List.of("--inherit-fd", "fd[" + (i + 1) + "]:" + pipes.get(i)));
            }
            Tree restored = new Tree(line);
            tree = restored;
            for (long start = System.nanoTime(); !restored.isStopped(); Thread.sleep(TICK)) {
                if (restored.exit().isDone() || System.nanoTime() - start > PATIENCE.toNanos()) {
                    throw new IOException("CRIU cannot restore epoch " + saved.epoch() + ": " + errors(images));
                }
            }
        }
    }

    @Override
    public CompletableFuture<Integer> start() throws IOException {
        if (obstacle != null) {
            System.err.println("belay: " + obstacle + ". The program runs, and cannot be checkpointed");
            Spawned started = Spawned.of(command, Map.of());
            unprotected = started;
            return started.exit();
        }
        Tree running = tree == null ? Tree.start(command) : tree;
        tree = running;
        running.proceed();
        return running.exit();
    }

    @Override
    public boolean write(Rank rank, boolean due) throws IOException, InterruptedException {
        Tree running = tree;
        Optional<ProcessHandle> root = running == null || !due ? Optional.empty() : running.root();
        if (due && obstacle != null) {
            throw new IOException(obstacle);
        } else if (running == null || root.isEmpty()) {
            Thread.sleep(TICK);
            return false;
        }
        try (Scratch scratch = new Scratch(Path.of(System.getenv().getOrDefault("TMPDIR", "/tmp")), "belay-criu-")) {
            Path images = scratch.path();
            List<String> line = criu("dump", images);
            line.addAll(List.of("--tree", Long.toString(root.get().pid())));
            if (failure(line).isPresent()) {
                throw new IOException("CRIU cannot take an image: " + errors(images));
            }
            Files.delete(images.resolve(LOG));
            Files.write(images.resolve(PIPES), running.pipes());
            Snapshots snapshots = new Snapshots(rank);
            try (var files = Files.list(images)) {
                for (Path file : files.sorted().toList()) {
                    snapshots.write(Workspace.OWN + file.getFileName(), file);
                }
            }
            workspace.writeOutputs(snapshots, List.of());
        }
        return true;
    }

    /** If that was to be the last checkpoint and the job has not stopped, the program gets the signal after all. */
    @Override
    public void proceed() {
        Tree running = tree;
        if (running != null) {
            running.proceed();
            if (terminating) {
                running.signalProgram(Signals.TERM);
            }
        }
    }

    @Override
    public void end() {
        Optional.ofNullable(unprotected).ifPresent(Spawned::end);
        Optional.ofNullable(tree).ifPresent(Tree::kill);
        tree = null;
    }

    @Override
    public void signal(Rank rank, int number) {
        Tree running = tree;
        if (running == null) {
            Optional.ofNullable(unprotected).ifPresent(program -> program.signal(number));
        } else if (number == Signals.TERM && !terminating) {
            terminating = true;
            rank.requestStop();
        } else {
            running.signalProgram(number);
        }
    }

    private static List<String> criu(String action, Path images) {
        return new ArrayList<>(List.of(
                "criu",
                action,
                "--images-dir",
                Names.text(images),
                "--log-file",
                LOG,
                "--leave-stopped",
                "--file-locks"));
    }

    private static String errors(Path images) throws IOException {
        Path log = images.resolve(LOG);
        String found = !Files.exists(log)
                ? ""
                : Files.readAllLines(log, ISO_8859_1).stream()
                        .filter(line -> line.contains("Error"))
                        .limit(ERRORS_SHOWN)
                        .map(String::strip)
                        .collect(Collectors.joining("; "));
        return found.isEmpty() ? "its log gives no cause; try `criu check`" : found;
    }

    /** Runs a command, and gives what it said if it failed. */
    private static Optional<String> failure(List<String> command) {
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String said = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
            return process.onExit().join().exitValue() == 0 ? Optional.empty() : Optional.of(said);
        } catch (IOException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }
}
