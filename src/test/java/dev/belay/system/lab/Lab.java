package dev.belay.system.lab;

import dev.belay.cli.api.Api;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.service.store.Minio;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;

/** A coordinator and its agents, over sockets. */
public final class Lab implements AutoCloseable {
    /** The bound on every wait. Only a failing test waits this long. */
    public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 90));

    public static final Path PROJECT = Path.of("../..").toAbsolutePath().normalize();

    private static final HttpClient HTTP = HttpClient.newHttpClient();
    private static Lab shared;

    private final LocalCluster cluster;
    private final Map<String, Server> nodes = new HashMap<>();
    private final List<String> options;
    private int jobs;

    /** Starts a coordinator with these options of {@code belay server}, which its agents will get too. */
    public Lab(String name, String... options) {
        cluster = cluster(name, options);
        this.options = List.of(options);
        cluster.startCoordinator("coordinator");
    }

    /** A cluster in which nothing has been started. */
    public static LocalCluster cluster(String name, String... options) {
        var all = Stream.concat(Stream.of("--fabric", "sockets"), Stream.of(options))
                .toList();
        return new LocalCluster(Path.of("/tmp"), Path.of("target/logs", name), PATIENCE, all);
    }

    /** It lives as long as this JVM. Its pools are for the largest test, and cost nothing until they are used. */
    static synchronized Lab shared() {
        if (shared == null) {
            shared = new Lab("shared-" + System.getProperty("belay.fork"), "--memory", "16GB").startNodes("a", "b");
        }
        return shared;
    }

    public static ConditionFactory eventually() {
        return Awaitility.await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(25));
    }

    /** A rank program that {@code c/Makefile} built. */
    public static Path program(String name) {
        return Path.of("target/programs", name).toAbsolutePath();
    }

    /** A program that {@code scripts/setup} has put under the project's {@code target}. */
    public static Path tool(String path) {
        return PROJECT.resolve("target").resolve(path);
    }

    public static boolean isRoot() {
        return System.getProperty("user.name").equals("root");
    }

    public static int freePort() throws IOException {
        return Minio.freePort();
    }

    /** Starts agents, or starts killed ones again, and waits until they have joined. */
    public Lab startNodes(String... names) {
        Stream.of(names).forEach(this::startNode);
        Stream.of(names).map(nodes::get).forEach(Server::awaitReady);
        return this;
    }

    /** Starts one agent with options of its own, and does not wait for it. */
    public Server startNode(String name, String... ownOptions) {
        nodes.put(name, cluster.startAgent(name, List.of(ownOptions)));
        return node(name);
    }

    /** Kills the coordinator, does something meanwhile, and starts it again where the agents expect it. */
    public void withoutCoordinator(AutoCloseable meanwhile) throws Exception {
        Server old = cluster.coordinator();
        int port = URI.create(old.url()).getPort();
        old.process().kill();
        Files.delete(old.home().resolve("url"));
        meanwhile.close();
        cluster.adoptCoordinator(startCoordinator("head", old.home(), port, Map.of(), options));
    }

    /** Starts a coordinator of this lab's store on a given port, and does not wait for it. */
    public Server startCoordinator(
            String name, Path home, int port, Map<String, String> variables, List<String> ownOptions) {
        var command = new ArrayList<Object>(List.of(
                cluster.distribution().launcher(),
                "server",
                "--role",
                "coordinator",
                "--port",
                port,
                "--store",
                cluster.store()));
        command.addAll(ownOptions);
        var environment = new HashMap<>(variables);
        environment.put("BELAY_HOME", home.toString());
        return new Server(name, home, cluster.start(name, environment, command.toArray()));
    }

    public void signal(Child process, String name) {
        signal(cluster, process, name);
    }

    static void signal(LocalCluster cluster, Child process, String name) {
        cluster.start(
                        "kill",
                        Map.of(),
                        "sh",
                        "-c",
                        "kill -" + name + " " + process.handle().pid())
                .awaitSuccess();
    }

    /** The coordinator's present process. */
    public Child coordinator() {
        return cluster.coordinator().process();
    }

    /** For a time without the coordinator. */
    public void deleteCatalog() throws IOException {
        for (String file : List.of("catalog.db", "catalog.db-wal", "catalog.db-shm")) {
            Files.deleteIfExists(cluster.coordinator().home().resolve(file));
        }
    }

    public Server node(String name) {
        return Objects.requireNonNull(nodes.get(name), name);
    }

    /** A job that no other test has, named after the hint. It comes to be when it is configured or launched. */
    public TestJob job(String hint) {
        return new TestJob(cluster, hint.substring(0, Math.min(hint.length(), 40)) + "-" + ++jobs);
    }

    public LocalCluster cluster() {
        return cluster;
    }

    public Api api() {
        return cluster.api();
    }

    /** Starts the {@code belay} command as the coordinator's user would. */
    public Child belay(Object... arguments) {
        var command = new ArrayList<>(List.of(arguments));
        command.addFirst(cluster.distribution().launcher());
        return cluster.start(
                "belay", Map.of("BELAY_HOME", cluster.coordinator().home().toString()), command.toArray());
    }

    /** A raw request to the coordinator, with the admin token. The body is JSON, or null. */
    public HttpResponse<String> http(String method, String path, String body) {
        return http(cluster.coordinator(), cluster.token(), method, path, body);
    }

    /** A raw request. The token and the body may be null. */
    public static HttpResponse<String> http(Server server, String token, String method, String path, String body) {
        return http(server.url(), token, method, path, body);
    }

    public static HttpResponse<String> http(String url, String token, String method, String path, String body) {
        var request = HttpRequest.newBuilder(URI.create(url + path))
                .timeout(PATIENCE)
                .method(method, body == null ? BodyPublishers.noBody() : BodyPublishers.ofString(body));
        if (token != null) {
            request.header("Authorization", "Bearer " + token);
        }
        if (body != null) {
            request.header("Content-Type", "application/json");
        }
        try {
            return HTTP.send(request.build(), BodyHandlers.ofString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public void close() {
        cluster.close();
    }
}
