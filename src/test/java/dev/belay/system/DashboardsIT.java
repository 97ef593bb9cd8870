package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.local.LocalCluster;
import dev.belay.system.lab.Lab;
import java.io.IOException;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The dashboards and alerts, against a real Prometheus that scrapes a real run. */
class DashboardsIT {
    private static final Path FILES = Lab.PROJECT.resolve("helm/belay/files");

    @Test
    void everyQueryHasData() throws Exception {
        try (var lab = new Lab("dashboards", "--memory", "256MB", "--belay.lease=3s").startNodes("a", "b", "lost")) {
            lab.node("lost").process().kill();
            lab.job("heat")
                    .set("interval", "1s")
                    .launchProgram(
                            List.of(lab.node("a"), lab.node("b")),
                            lab.cluster().distribution().program("heat"),
                            256,
                            Long.MAX_VALUE,
                            "unused");
            Function<String, JsonNode> prometheus = startPrometheus(lab);

            List<String> queries = new ArrayList<>();
            for (String dashboard : List.of("belay-jobs.json", "belay-data-plane.json")) {
                queries.addAll(Api.JSON.readTree(FILES.resolve(dashboard)).findValuesAsString("expr"));
            }
            // An alert has data only when something is wrong, so its series are asked for one by one.
            Pattern.compile("belay_\\w+")
                    .matcher(Files.readString(FILES.resolve("alerts.yaml")))
                    .results()
                    .map(MatchResult::group)
                    .forEach(queries::add);
            assertThat(queries).hasSizeGreaterThan(50);
            for (String query : queries) {
                String filled = query.replaceAll("\\$__\\w+", "1m").replaceAll("\\$(job|node)", ".*");
                eventually()
                        .ignoreExceptions()
                        .untilAsserted(() -> assertThat(prometheus
                                        .apply(filled)
                                        .at("/data/result")
                                        .valueStream()
                                        .map(series -> series.at("/value/1").asString()))
                                .as(query)
                                .anyMatch(value -> !value.equals("NaN")));
            }
        }
    }

    private static Function<String, JsonNode> startPrometheus(Lab lab) throws IOException {
        LocalCluster cluster = lab.cluster();
        String token = lab.api()
                .createToken(Map.of("name", "prometheus", "kind", "read-only"))
                .secret();
        var targets = Stream.of(cluster.coordinator(), lab.node("a"), lab.node("b"))
                .map(server -> URI.create(server.url()).getAuthority())
                .toList();
        Path configuration = Files.writeString(cluster.directory().resolve("prometheus.yaml"), """
                global: {scrape_interval: 1s}
                rule_files: [%s]
                scrape_configs:
                  - job_name: belay
                    metrics_path: /actuator/prometheus
                    authorization: {credentials: %s}
                    static_configs: [{targets: %s}]
                """.formatted(
                        FILES.resolve("alerts.yaml"), token, Api.JSON.writeValueAsString(targets)));
        String address = "127.0.0.1:" + Lab.freePort();
        cluster.start(
                "prometheus",
                Map.of(),
                Lab.tool("prometheus/usr/bin/prometheus"),
                "--config.file=" + configuration,
                "--storage.tsdb.path=" + cluster.directory().resolve("series"),
                "--web.listen-address=" + address);
        return query -> Api.JSON.readTree(Lab.http(
                        "http://" + address,
                        null,
                        "GET",
                        "/api/v1/query?query=" + URLEncoder.encode(query, UTF_8),
                        null)
                .body());
    }
}
