package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Job;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.net.URI;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** The REST API on the wire. */
class RestIT extends SystemTest {
    @ParameterizedTest
    @CsvSource({
        "GET, /api/v1/jobs",
        "GET, /api/v1/nodes",
        "POST, /api/v1/jobs/x/checkpoints",
        "GET, /actuator/prometheus"
    })
    void noTokenOrAWrongOneGets401(String method, String path) {
        Server coordinator = lab.cluster().coordinator();

        assertThat(problem(Lab.http(coordinator, null, method, path, null), 401))
                .containsIgnoringCase("token");
        assertThat(problem(Lab.http(coordinator, "wrong", method, path, null), 401))
                .containsIgnoringCase("token");
    }

    @Test
    void onlyHealthNeedsNoToken() throws Exception {
        Server coordinator = lab.cluster().coordinator();
        for (Server server : List.of(coordinator, a, b)) {
            assertThat(Lab.http(server, null, "GET", "/actuator/health", null).body())
                    .contains("\"UP\"");
            assertThat(Lab.http(server, null, "GET", "/actuator/prometheus", null)
                            .statusCode())
                    .isEqualTo(401);
        }
        assertThat(Files.getPosixFilePermissions(coordinator.home().resolve("token")))
                .isEqualTo(PosixFilePermissions.fromString("rw-------"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            POST  | /jobs                                 | {}                             | name
            POST  | /jobs                                 | {"name": "a/../b"}             | name
            POST  | /jobs                                 | {"name": "x", "keep": 0}       | keep
            POST  | /jobs                                 | {"name": "x", "keep": "many"}  | keep
            POST  | /jobs                                 | {"name": "x", "mode": "loose"} | mode
            PATCH | /jobs/JOB                             | {"interval": "soon"}           | interval
            PATCH | /jobs/JOB                             | {"timeout": "-5s"}             | timeout
            PATCH | /jobs/JOB                             | {"intervall": "5s"}            | intervall
            POST  | /jobs/JOB/checkpoints                 | {"then": "explode"}            | then
            POST  | /jobs/JOB/restarts                    | {"epoch": "last"}              | epoch
            GET   | /jobs/JOB/checkpoints/1?wait=tomorrow |                                | wait
            """)
    void aMalformedRequestGetsAProblemThatNamesTheField(String method, String path, String body, String field) {
        job.set("keep", 3);

        assertThat(problem(lab.http(method, "/api/v1" + path.replace("JOB", job.name()), body), 400))
                .contains(field);
    }

    @Test
    void brokenJsonGetsAProblem() {
        assertThat(problem(lab.http("POST", "/api/v1/jobs", "{\"name\": "), 400))
                .isNotBlank();
    }

    @Test
    void aJobFromCreationToDeletion() {
        String path = "/api/v1/jobs/" + job.name();
        String settings = "{\"name\": \"" + job.name() + "\", \"keep\": 5}";
        assertThat(problem(lab.http("GET", path, null), 404)).contains(job.name());

        assertThat(lab.http("POST", "/api/v1/jobs", settings).statusCode()).isEqualTo(201);
        assertThat(problem(lab.http("POST", "/api/v1/jobs", settings), 409)).contains(job.name());
        assertThat(job.set("timeout", "30s").status())
                .extracting(Job::state, Job::mode, Job::keep, Job::timeout)
                .containsExactly("idle", "lockstep", 5, "30s");
        assertThat(problem(lab.http("POST", path + "/checkpoints", null), 409)).contains(job.name());

        Ranks ranks = job.run(a, b);
        HttpResponse<String> accepted = lab.http("POST", path + "/checkpoints", null);
        assertThat(accepted.statusCode()).isEqualTo(202);
        String location = URI.create(accepted.headers().firstValue("Location").orElseThrow())
                .getPath();
        JsonNode epoch = Api.JSON.readTree(
                lab.http("GET", location + "?wait=durable", null).body());
        assertThat(epoch.path("state").asString()).isEqualTo(DURABLE.toString());
        assertThat(epoch.path("bytes").asLong()).isGreaterThanOrEqualTo(200_000);
        assertThat(epoch.path("millis").propertyNames()).contains("pausing", "capturing", "replicating", "flushing");
        assertThat(problem(lab.http("GET", path + "/checkpoints/999", null), 404))
                .contains("999");
        assertThat(problem(lab.http("DELETE", path, null), 409)).contains(job.name());

        ranks.succeed("detach");
        job.awaitState("finished");
        assertThat(lab.http("DELETE", path, null).statusCode()).isEqualTo(204);
        assertThat(problem(lab.http("GET", path, null), 404)).contains(job.name());
        eventually().untilAsserted(() -> assertThat(job.storeDirectory()).doesNotExist());
    }

    @Test
    void openApiDescribesThePublicPaths() {
        JsonNode paths = Api.JSON
                .readTree(lab.http("GET", "/api/v1/openapi", null).body())
                .path("paths");

        assertThat(paths.propertyNames())
                .contains(
                        "/api/v1/jobs",
                        "/api/v1/jobs/{job}",
                        "/api/v1/jobs/{job}/checkpoints",
                        "/api/v1/jobs/{job}/checkpoints/{epoch}",
                        "/api/v1/jobs/{job}/restarts",
                        "/api/v1/nodes",
                        "/api/v1/nodes/{node}");
        assertThat(paths.path("/api/v1/jobs/{job}").propertyNames()).contains("get", "patch", "delete");
    }

    /** The detail of what must be an RFC 9457 problem of this status. */
    private static String problem(HttpResponse<String> response, int status) {
        assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
        assertThat(response.headers().firstValue("Content-Type").orElse("")).startsWith("application/problem+json");
        JsonNode problem = Api.JSON.readTree(response.body());
        assertThat(problem.path("status").asInt()).isEqualTo(status);
        return problem.path("detail").asString();
    }
}
