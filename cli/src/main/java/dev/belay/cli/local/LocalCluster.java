package dev.belay.cli.local;

import dev.belay.cli.api.Api;
import dev.belay.cli.files.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Servers and ranks as separate processes on loopback, with their homes and one store in a temporary folder. Closing
 * it, or the end of this JVM, kills them all and removes the folder.
 */
public final class LocalCluster implements AutoCloseable {
    /** The coordinator's name, which is also its node's when it has the role {@code all}. */
    private static final String HEAD = "head";

    private final Distribution distribution = Distribution.current();
    private final List<Child> children = new ArrayList<>();
    private final Scratch scratch;
    private final Path directory;
    private final Path logs;
    private final Duration patience;
    private final List<String> options;
    private final Map<String, String> storeVariables = new HashMap<>();
    private @Nullable String storeAddress;
    private @Nullable Server coordinator;
    private boolean closed;

    /**
     * Starts nothing yet.
     *
     * @param parent where the temporary folder goes
     * @param logs a folder for logs that are to outlive the cluster, or null
     * @param patience the bound on every wait for a process
     * @param options for every {@code belay server}
     */
    public LocalCluster(Path parent, @Nullable Path logs, Duration patience, List<String> options) {
        try {
            scratch = new Scratch(parent.toAbsolutePath(), "belay-");
            directory = scratch.path();
            this.logs = Files.createDirectories(logs == null ? directory.resolve("logs") : logs);
        } catch (IOException e) {
            throw new LocalFailure("Cannot make a folder for the cluster: " + e);
        }
        this.patience = patience;
        this.options = List.copyOf(options);
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    /** Gives the servers that start from now on this {@code --store}, and the variables that they need to reach it. */
    public LocalCluster useStore(String address, Map<String, String> variables) {
        storeAddress = address;
        storeVariables.putAll(variables);
        return this;
    }

    /** Starts the server of role {@code coordinator} or {@code all}, again if it was killed, and waits for it. */
    public Server startCoordinator(String role) {
        return adoptCoordinator(startServer(HEAD, role, Map.of(), List.of()));
    }

    /** Waits for a server that has been started, which is the coordinator from now on. */
    public Server adoptCoordinator(Server started) {
        coordinator = started;
        return started.awaitReady();
    }

    /** Starts an agent and does not {@linkplain Server#awaitReady wait}, so that several can start at once. */
    public Server startAgent(String node, List<String> ownOptions) {
        var arguments = new ArrayList<>(List.of("--coordinator", coordinator().url()));
        arguments.addAll(ownOptions);
        return startServer(node, "agent", Map.of("BELAY_TOKEN", token()), arguments);
    }

    /**
     * Waits until the coordinator has given up on a killed agent. It then rebuilds the lost replicas on the nodes that
     * there are, so a spare that is started after this stays empty.
     */
    public void awaitDown(Server node) {
        coordinator()
                .process()
                .awaitThat(
                        "give up on " + node.name(),
                        () -> api().nodes().stream()
                                .noneMatch(known -> known.name().equals(node.name())
                                        && known.state().equals("up")));
    }

    /** Starts a new launch of a job, with rank {@code i} on {@code nodes.get(i)}. */
    public List<Child> launch(String job, List<Server> nodes, Object... command) {
        String launch = UUID.randomUUID().toString();
        return IntStream.range(0, nodes.size())
                .mapToObj(rank -> start(
                        job + "-rank-" + rank,
                        rankEnvironment(nodes.get(rank), job, launch, rank, nodes.size()),
                        command))
                .toList();
    }

    /** What a rank on this node needs. The map may be changed. */
    public Map<String, String> rankEnvironment(Server node, String job, String launch, int rank, int ranks) {
        return new HashMap<>(Map.of(
                "BELAY_HOME", node.home().toString(),
                "BELAY_TOKEN", token(),
                "BELAY_JOB", job,
                "BELAY_LAUNCH", launch,
                "BELAY_RANK", Integer.toString(rank),
                "BELAY_RANKS", Integer.toString(ranks)));
    }

    /** Starts any program. It inherits no setting that could lead it to another cluster. */
    public synchronized Child start(String name, Map<String, String> environment, Object... command) {
        if (closed) {
            throw new LocalFailure("The cluster has been closed.");
        }
        var builder = new ProcessBuilder(
                List.of(command).stream().map(Object::toString).toList());
        builder.environment().keySet().removeIf(key -> key.startsWith("BELAY_") && !key.equals("BELAY_JAVA_OPTS"));
        builder.environment().putAll(environment);
        var child = new Child(name, builder, logs.resolve("%03d-%s.log".formatted(children.size(), name)), patience);
        children.add(child);
        return child;
    }

    public Server coordinator() {
        return Objects.requireNonNull(coordinator, "no coordinator was started");
    }

    public String token() {
        return coordinator().read("token");
    }

    public Api api() {
        return new Api(coordinator().url(), token());
    }

    public Distribution distribution() {
        return distribution;
    }

    /** The temporary folder. */
    public Path directory() {
        return directory;
    }

    public Path store() {
        return directory.resolve("store");
    }

    public Path store(String job) {
        return store().resolve("jobs").resolve(job);
    }

    public Duration patience() {
        return patience;
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        children.reversed().forEach(Child::kill);
        try {
            scratch.close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Server startServer(String name, String role, Map<String, String> variables, List<String> ownOptions) {
        Path home = directory.resolve(name);
        try {
            Files.deleteIfExists(Files.createDirectories(home).resolve("url"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        var command = new ArrayList<Object>(List.of(
                distribution.launcher(),
                "server",
                "--role",
                role,
                "--node",
                name,
                "--port",
                0,
                "--store",
                Objects.requireNonNullElse(storeAddress, store())));
        command.addAll(options);
        command.addAll(ownOptions);
        var environment = new HashMap<>(storeVariables);
        environment.putAll(variables);
        environment.put("BELAY_HOME", home.toString());
        return new Server(name, home, start(name, environment, command.toArray()));
    }
}
