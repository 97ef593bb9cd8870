package dev.belay.cli.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;

/** The coordinator's REST API. Every call throws {@link ApiException} if it is refused or gets no answer. */
public final class Api {
    public static final JsonMapper JSON = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .build();

    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration ANSWER_TIMEOUT = Duration.ofMinutes(2);
    private static final Pattern NEXT_PAGE = Pattern.compile("<(/[^>]*)>; rel=\"next\"");
    /** By what they trust. The one for plain HTTP has no certificates to read. */
    private static final Map<Optional<SSLContext>, HttpClient> CLIENTS = new ConcurrentHashMap<>();

    private final HttpClient http;

    private final String url;
    private final String token;

    private record Answer(int status, JsonNode json, Optional<String> nextPage) {}

    public Api(String url, String token) {
        this(url, token, null);
    }

    /** Over HTTPS it trusts what {@code tls} does, or with null what the Java runtime does. */
    public Api(String url, String token, @Nullable SSLContext tls) {
        this.http = client(
                url.startsWith("https:")
                        ? Optional.of(Objects.requireNonNullElseGet(tls, Api::usualTrust))
                        : Optional.empty());
        this.url = url.replaceFirst("/+$", "");
        this.token = token;
    }

    /** Does ahead what the first request would. */
    public static void prepare() {
        client(Optional.empty());
    }

    /** A JVM that exits waits 0.3 s for the thread of a client that is still open. */
    public static void shutDown() {
        CLIENTS.values().forEach(HttpClient::shutdownNow);
    }

    public List<Node> nodes() {
        return List.of(as(Node[].class, document("nodes")));
    }

    /** The kind of this token: {@code admin}, {@code read-only}, {@code node} or {@code tenant}. */
    public String callerKind() {
        return document("caller").path("kind").asString();
    }

    public List<Token> tokens() {
        return List.of(as(Token[].class, document("tokens")));
    }

    /** The fields are {@code name} and {@code kind}, and for a tenant {@code prefix} and {@code share}. */
    public Token.New createToken(Map<String, ?> fields) {
        return as(Token.New.class, send(request("POST", path("tokens"), fields)));
    }

    public void revokeToken(String name) {
        send(request("DELETE", path("tokens", name), null));
    }

    /** Starts to empty a node, and does not wait for it. */
    public Node drain(String node, boolean stopRanks) {
        return as(
                Node.class,
                send(request("POST", path("nodes", node, "drain"), Map.of("ranks", stopRanks ? "stop" : "keep"))));
    }

    public Node undrain(String node) {
        return as(Node.class, send(request("DELETE", path("nodes", node, "drain"), null)));
    }

    public Node node(String node) {
        return as(Node.class, document("nodes", node));
    }

    /** For an agent's URL: its {@link Finding}s. */
    public JsonNode checkUp() {
        return send(request("POST", path("checkups"), null));
    }

    public List<Job> jobs() {
        return List.of(as(Job[].class, document("jobs")));
    }

    public Job job(String job) {
        return as(Job.class, document("jobs", job));
    }

    /** The settings are the job's {@code name}, and any of those that {@link #updateJob} takes. */
    public Job createJob(Map<String, ?> settings) {
        return as(Job.class, send(request("POST", path("jobs"), settings)));
    }

    /** The settings are any of {@code mode}, {@code interval}, {@code timeout}, {@code keep} and {@code replicas}. */
    public Job updateJob(String job, Map<String, ?> settings) {
        return as(Job.class, send(request("PATCH", path("jobs", job), settings)));
    }

    public void deleteJob(String job) {
        send(request("DELETE", path("jobs", job), null));
    }

    /** The job's epochs, newest first. */
    public List<Epoch> epochs(String job) {
        return List.of(as(Epoch[].class, document("jobs", job, "checkpoints")));
    }

    public Epoch epoch(String job, long epoch) {
        return as(Epoch.class, document("jobs", job, "checkpoints", epoch));
    }

    /** Keeps an epoch whatever the job's {@code keep} says, or lets it go again. */
    public Epoch pin(String job, long epoch, boolean pinned) {
        var body = Map.of("pinned", pinned);
        return as(Epoch.class, send(request("PATCH", path("jobs", job, "checkpoints", epoch), body)));
    }

    /** Returns true if the epoch is gone, and false if it goes once it is no longer in use. */
    public boolean deleteEpoch(String job, long epoch) {
        var answer = exchange(request("DELETE", path("jobs", job, "checkpoints", epoch), null));
        return answer.status() != HttpURLConnection.HTTP_ACCEPTED;
    }

    /** Starts to read every copy of the job's checkpoints, and does not wait for it. */
    public Verification verify(String job) {
        return as(Verification.class, send(request("POST", path("jobs", job, "verifications"), null)));
    }

    /** Returns the job's latest verification once it is done, or as it stands after the timeout. */
    public Verification awaitVerification(String job, Duration timeout) {
        return as(Verification.class, poll(path("jobs", job, "verifications", "latest"), true, timeout));
    }

    /** Starts an epoch, and does not wait for it. */
    public Epoch checkpoint(String job) {
        return checkpoint(job, null, null);
    }

    /**
     * Starts an epoch, and does not wait for it.
     *
     * @param stopAt the level at which the ranks are told to exit, or null if they are to run on
     * @param key requests with the same key get the same epoch
     */
    public Epoch checkpoint(String job, @Nullable Level stopAt, @Nullable String key) {
        var body = stopAt == null ? null : Map.of("then", "stop", "stopAt", stopAt.toString());
        var request = request("POST", path("jobs", job, "checkpoints"), body);
        return as(Epoch.class, send(key == null ? request : request.header("Idempotency-Key", key)));
    }

    /** Returns the epoch once it is {@linkplain Epoch#settled settled}, or as it stands after the timeout. */
    public Epoch await(Epoch epoch, Level level, Duration timeout) {
        return as(Epoch.class, poll(path("jobs", epoch.job(), "checkpoints", epoch.epoch()), level, timeout));
    }

    /** Rolls the job back to an epoch, or with null to its newest, and does not wait for it. */
    public Job restart(String job, @Nullable Long epoch) {
        var body = epoch == null ? null : Map.of("epoch", epoch);
        return as(Job.class, send(request("POST", path("jobs", job, "restarts"), body)));
    }

    /** Starts to move a node's ranks to the spares on another, or with null on any, and does not wait for it. */
    public Migration migrate(String job, String from, @Nullable String to) {
        var body = to == null ? Map.of("from", from) : Map.of("from", from, "to", to);
        return as(Migration.class, send(request("POST", path("jobs", job, "migrations"), body)));
    }

    /** Returns the migration once it is over, or as it stands after the timeout. */
    public Migration await(Migration migration, Duration timeout) {
        return as(
                Migration.class,
                poll(path("jobs", migration.job(), "migrations", migration.migration()), true, timeout));
    }

    /** The resource at these path segments, exactly as the coordinator gives it. A listing has all its pages. */
    public JsonNode document(Object... segments) {
        Answer page = exchange(request("GET", path(segments), null));
        JsonNode whole = page.json();
        while (page.nextPage().isPresent() && whole instanceof ArrayNode items) {
            page = exchange(request("GET", page.nextPage().get(), null));
            page.json().forEach(items::add);
        }
        return whole;
    }

    /** For any server's URL: its meters, as Prometheus reads them. */
    public String metrics() {
        HttpResponse<String> response = fetch(request("GET", "/actuator/prometheus", null));
        if (response.statusCode() != 200) {
            throw new ApiException(response.statusCode(), url + " did not give its meters.", null);
        }
        return response.body();
    }

    private JsonNode poll(String path, Object goal, Duration timeout) {
        String query = "?wait=" + goal + "&timeout=" + timeout.toMillis() + "ms";
        return send(request("GET", path + query, null).timeout(timeout.plus(ANSWER_TIMEOUT)));
    }

    private static HttpClient client(Optional<SSLContext> tls) {
        return CLIENTS.computeIfAbsent(
                tls,
                _ -> HttpClient.newBuilder()
                        .version(HttpClient.Version.HTTP_1_1)
                        .connectTimeout(CONNECT_TIMEOUT)
                        .sslContext(tls.orElseGet(Api::noTrust))
                        .build());
    }

    private static SSLContext usualTrust() {
        try {
            return SSLContext.getDefault();
        } catch (GeneralSecurityException e) {
            throw new ApiException(
                    ApiException.UNREACHABLE, "The Java runtime's certificates cannot be read: " + e.getMessage(), e);
        }
    }

    private static SSLContext noTrust() {
        try {
            SSLContext none = SSLContext.getInstance("TLS");
            none.init(new KeyManager[0], new TrustManager[0], null);
            return none;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every Java runtime has TLS", e);
        }
    }

    private static String path(Object... segments) {
        var path = new StringBuilder("/api/v1");
        for (Object segment : segments) {
            path.append('/').append(URLEncoder.encode(segment.toString(), UTF_8).replace("+", "%20"));
        }
        return path.toString();
    }

    private static <T> T as(Class<T> type, JsonNode json) {
        return JSON.treeToValue(json, type);
    }

    private HttpRequest.Builder request(String method, String path, @Nullable Object body) {
        var request = HttpRequest.newBuilder(URI.create(url + path))
                .timeout(ANSWER_TIMEOUT)
                .header("Authorization", "Bearer " + token);
        return body == null
                ? request.method(method, BodyPublishers.noBody())
                : request.header("Content-Type", "application/json")
                        .method(method, BodyPublishers.ofString(JSON.writeValueAsString(body)));
    }

    private JsonNode send(HttpRequest.Builder request) {
        return exchange(request).json();
    }

    private HttpResponse<String> fetch(HttpRequest.Builder request) {
        try {
            return http.send(request.build(), BodyHandlers.ofString());
        } catch (SSLHandshakeException e) {
            throw new ApiException(
                    ApiException.UNREACHABLE,
                    "No secure connection to " + url + " (" + e.getMessage()
                            + "). If its certificate is from an authority of your own, name that one's in BELAY_CA.",
                    e);
        } catch (IOException e) {
            String why = e.getMessage() == null ? "no connection" : e.getMessage();
            throw new ApiException(
                    ApiException.UNREACHABLE,
                    "No answer from " + url + " (" + why + "). Is `belay server` running there?",
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ApiException(ApiException.UNREACHABLE, "Interrupted while waiting for " + url + ".", e);
        }
    }

    private Answer exchange(HttpRequest.Builder request) {
        HttpResponse<String> response = fetch(request);
        int status = response.statusCode();
        String strange = url + " answered with HTTP " + status + ", and not as a Belay coordinator does.";
        try {
            JsonNode json = JSON.readTree(response.body());
            if (status / 100 != 2) {
                throw new ApiException(status, json.path("detail").asString(strange), null);
            }
            return new Answer(
                    status,
                    json,
                    response.headers()
                            .firstValue("Link")
                            .map(NEXT_PAGE::matcher)
                            .filter(Matcher::find)
                            .map(link -> link.group(1)));
        } catch (JacksonException e) {
            throw new ApiException(status, strange, e);
        }
    }
}
