package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Level;
import dev.belay.cli.api.Token;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Who may do what, and what is kept of it. */
class AccessIT extends SystemTest {
    /** Beside an admin, the kinds of token that get past the door. The tenant owns {@code own-}, and not {@code other-}. */
    private static final String TABLE = """
            GET    /api/v1/caller                               read-only node tenant
            GET    /api/v1/openapi                              read-only node tenant
            GET    /api/v1/jobs                                 read-only tenant
            POST   /api/v1/jobs                                 tenant
            GET    /api/v1/jobs/{job}                           read-only owner
            PATCH  /api/v1/jobs/{job}                           owner
            DELETE /api/v1/jobs/{job}                           owner
            POST   /api/v1/jobs/{job}/restarts                  owner
            GET    /api/v1/jobs/{job}/checkpoints               read-only owner
            POST   /api/v1/jobs/{job}/checkpoints               owner
            GET    /api/v1/jobs/{job}/checkpoints/{epoch}       read-only owner
            PATCH  /api/v1/jobs/{job}/checkpoints/{epoch}       owner
            DELETE /api/v1/jobs/{job}/checkpoints/{epoch}       owner
            POST   /api/v1/jobs/{job}/verifications             owner
            GET    /api/v1/jobs/{job}/verifications/latest      read-only owner
            POST   /api/v1/jobs/{job}/migrations             owner
            GET    /api/v1/jobs/{job}/migrations/{migration} read-only owner
            GET    /api/v1/nodes                                read-only
            GET    /api/v1/nodes/{node}                         read-only
            POST   /api/v1/nodes/{node}/drain
            DELETE /api/v1/nodes/{node}/drain
            GET    /api/v1/tokens
            POST   /api/v1/tokens
            DELETE /api/v1/tokens/{token}
            PUT    /api/v1/agents/{node}                        node
            DELETE /api/v1/agents/{node}                        node
            PUT    /api/v1/agents/{node}/plane                  node
            GET    /api/v1/agents/{node}/orders                 node
            GET    /actuator/prometheus                         read-only
            GET    /actuator/health                             read-only node tenant anyone
            GET    /                                            read-only node tenant anyone
            """;

    private final Server head = lab.cluster().coordinator();
    private final List<String> made = new ArrayList<>();

    @AfterEach
    void revokeTokens() {
        made.forEach(api::revokeToken);
    }

    @Test
    void eachEndpointAnswersOnlyItsKindsOfToken() {
        Map<String, String> tokens = Map.of(
                "admin",
                token("admin"),
                "read-only",
                token("read-only"),
                "node",
                token("node"),
                "tenant",
                tenant("own-", 50));
        for (List<String> row : rows()) {
            for (String job : List.of("own-1", "other-1")) {
                String path =
                        row.get(1).replace("{job}", job).replace("{epoch}", "1").replaceAll("\\{\\w+}", "nobody");
                Function<String, Integer> status =
                        token -> Lab.http(head, token, row.get(0), path, null).statusCode();
                tokens.forEach((kind, token) -> {
                    boolean allowed = kind.equals("admin")
                            || row.contains(kind)
                            || (kind.equals("tenant") && row.contains("owner") && job.startsWith("own-"));
                    assertThat(status.apply(token))
                            .as("%s %s by %s", row.get(0), path, kind)
                            .isIn(allowed ? List.of(200, 400, 404) : List.of(403));
                });
                assertThat(status.apply(null))
                        .as("%s without a token", path)
                        .isEqualTo(row.contains("anyone") ? 200 : 401);
                assertThat(status.apply("belay_no_such_token"))
                        .as("%s with a wrong token", path)
                        .isEqualTo(401);
            }
        }
    }

    @Test
    void theTableHasEveryEndpoint() {
        List<String> described = api.document("openapi")
                .path("paths")
                .propertyStream()
                .flatMap(path -> path.getValue().propertyNames().stream()
                        .map(method -> method.toUpperCase(Locale.ROOT) + " " + path.getKey()))
                .toList();
        assertThat(rows().stream().map(row -> row.get(0) + " " + row.get(1))).containsAll(described);
    }

    @Test
    void anAgentShowsItsMetersToOperatorsAlone() {
        String watcher = token("read-only");
        eventually()
                .until(() -> Lab.http(a, watcher, "GET", "/actuator/prometheus", null)
                                .statusCode()
                        == 200);
        assertThat(Lab.http(a, watcher, "POST", "/api/v1/checkups", null).statusCode())
                .isEqualTo(403);
        assertThat(Lab.http(a, tenant("own-", 50), "GET", "/actuator/prometheus", null)
                        .statusCode())
                .isEqualTo(401);
        api.revokeToken(made.removeFirst());
        eventually()
                .until(() -> Lab.http(a, watcher, "GET", "/actuator/prometheus", null)
                                .statusCode()
                        == 401);
    }

    @Test
    void aTenantNeitherSeesNorRestoresAnothersJob() {
        Ranks ranks = job.with("BELAY_TOKEN", tenant("aTenant", 50))
                .launch(a)
                .protect("state", MIB)
                .fresh()
                .save(1, Level.DURABLE);
        ranks.succeed("detach");
        String stranger = tenant("stranger-", 50);

        assertThat(new Api(head.url(), stranger).jobs()).isEmpty();
        assertThat(Lab.http(head, stranger, "POST", "/api/v1/jobs", "{\"name\": \"aTenant-2\"}")
                        .statusCode())
                .isEqualTo(403);
        for (String token : List.of(stranger, token("read-only"), token("node"))) {
            var intruder = new Ranks(List.of(job.with("BELAY_TOKEN", token).puppet(a, 0, 1)));
            intruder.refuse("attach 0", Puppet.Reply.REFUSED, "only").refuse("open 0", Puppet.Reply.REFUSED, "only");
        }
        assertThat(job.status().incarnation()).isEqualTo(1);
    }

    @Test
    void aTenantBeyondItsShareGoesToTheStoreAndLeavesThePool() {
        long share = api.node("a").pool().limitBytes() / 100;
        Ranks ranks = job.with("BELAY_TOKEN", tenant("aTenant", 1))
                .launch(a)
                .protect("state", share + 64 * MIB)
                .fresh();
        ranks.save(1, Level.DURABLE);
        assertThat(job.status().lastDurable().copies()).isZero();
        ranks.kill();
        job.launch(a).protect("state", share + 64 * MIB).resume(1);
        assertThat(job.restore().bytes().memory()).isZero();
    }

    @Test
    void aRevokedTokenStopsNoJobAndStartsNone() throws IOException {
        Child create = lab.belay("token", "create", "team", "--kind", "tenant", "--prefix", "aRevoked");
        create.awaitSuccess();
        String secret = create.output().strip();
        Ranks ranks = job.with("BELAY_TOKEN", secret).run(a);
        assertThat(api.tokens())
                .filteredOn("name", "team")
                .extracting(Token::share)
                .containsExactly(50);
        for (String file : List.of("catalog.db", "catalog.db-wal")) {
            assertThat(Files.readString(head.home().resolve(file), StandardCharsets.ISO_8859_1))
                    .doesNotContain(secret);
        }

        lab.belay("token", "revoke", "team").awaitSuccess();
        assertThat(Lab.http(head, secret, "GET", "/api/v1/jobs", null).statusCode())
                .isEqualTo(401);
        job.checkpoint(Level.DURABLE);
        ranks.kill();
        new Ranks(List.of(job.puppet(a, 0, 1))).refuse("attach 0", Puppet.Reply.REFUSED, "not valid");
    }

    @Test
    void eachActionHasAnAuditLineWhetherItIsRefusedOrNot() {
        String path = "/api/v1/jobs/" + job.set("keep", 2).name();
        Lab.http(head, token("admin"), "PATCH", path, "{\"keep\":\n7}");
        Lab.http(head, token("read-only"), "DELETE", path, null);

        eventually()
                .untilAsserted(() -> assertThat(lab.coordinator()
                                .output()
                                .lines()
                                .filter(line -> line.contains(" audit ") && line.contains(path))
                                .map(line -> Api.JSON.readTree(line.substring(line.indexOf('{'))))
                                .map(action -> Stream.of("token", "method", "body", "status")
                                        .map(field -> action.path(field).asString())
                                        .toList()))
                        .containsExactlyInAnyOrder(
                                List.of(made.get(0), "PATCH", "{\"keep\":\n7}", "200"),
                                List.of(made.get(1), "DELETE", "", "403")));
    }

    @Test
    void listingsComeInPagesAndBodiesAreBounded() {
        Ranks ranks = job.set("keep", 5).launch(a).protect("state", 100).fresh();
        LongStream.rangeClosed(1, 5).forEach(step -> ranks.save(step, Level.DURABLE));

        List<List<Long>> pages = new ArrayList<>();
        for (Optional<String> next = Optional.of("/api/v1/jobs/" + job.name() + "/checkpoints?limit=2");
                next.isPresent(); ) {
            var page = lab.http("GET", next.get(), null);
            pages.add(Api.JSON
                    .readTree(page.body())
                    .valueStream()
                    .map(epoch -> epoch.path("epoch").asLong())
                    .toList());
            next = page.headers().firstValue("Link").map(link -> link.replaceAll("<|>.*", ""));
        }
        assertThat(pages).containsExactly(List.of(5L, 4L), List.of(3L, 2L), List.of(1L));
        assertThat(lab.http("GET", "/api/v1/jobs?limit=1001", null).body()).contains("'limit' must be");
        assertThat(lab.http("POST", "/api/v1/jobs", "{\"name\": \"" + "x".repeat(70_000) + "\"}")
                        .statusCode())
                .isEqualTo(413);
    }

    private static List<List<String>> rows() {
        return TABLE.lines().map(line -> List.of(line.split(" +", -1))).toList();
    }

    private String token(String kind) {
        return create(Map.of("kind", kind));
    }

    private String tenant(String prefix, int share) {
        return create(Map.of("kind", "tenant", "prefix", prefix, "share", share));
    }

    private String create(Map<String, Object> fields) {
        var named = new HashMap<>(fields);
        named.put("name", job.name() + "-" + UUID.randomUUID());
        Token.New token = api.createToken(named);
        made.add(token.token().name());
        return token.secret();
    }
}
