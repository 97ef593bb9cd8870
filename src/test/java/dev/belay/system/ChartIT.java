package dev.belay.system;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.cli.api.Api;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;

/** What the Helm chart renders. {@code make kubernetes} runs it on a real cluster. */
class ChartIT {
    private static final Path CHART = Lab.PROJECT.resolve("helm/belay");

    @AutoClose
    private static final LocalCluster CLUSTER = Lab.cluster("chart");

    static Stream<Path> valuesFiles() {
        return Stream.of(CHART.resolve("ci").toFile().listFiles()).map(File::toPath);
    }

    @ParameterizedTest
    @MethodSource("valuesFiles")
    void everyValuesFileGivesServersWithALastingStoreAndLeastPrivilege(Path values) {
        helm("lint", "--strict", CHART, "-f", values).awaitSuccess();
        Map<String, JsonNode> parts = render("-f", values);
        for (String server : List.of("Deployment/belay-coordinator", "DaemonSet/belay-agent")) {
            JsonNode pod = parts.get(server).at("/spec/template/spec");
            if (!pod.at("/containers/0/args").toString().contains("--store=s3://")) {
                assertThat(pod.path("volumes")
                                .valueStream()
                                .filter(volume -> volume.path("name").asString().equals("store")))
                        .singleElement()
                        .matches(volume -> volume.has("persistentVolumeClaim"));
            }
            JsonNode security = pod.at("/containers/0/securityContext");
            assertThat(security.path("readOnlyRootFilesystem").asBoolean()).isTrue();
            assertThat(security.has("runAsNonRoot")
                            || pod.at("/containers/0/command/0").asString().equals("setpriv"))
                    .isTrue();
        }
        parts.forEach((name, part) -> assertThat(!name.matches("(PersistentVolumeClaim|Secret)/.*")
                        || part.toString().contains("resource-policy\":\"keep"))
                .as(name)
                .isTrue());
    }

    @Test
    void rdmaValuesReachTheAgent() {
        assertThat(render("-f", CHART.resolve("ci/device-plugin-values.yaml"))
                        .get("DaemonSet/belay-agent")
                        .toString())
                .contains(
                        "\"rdma/hca_shared_devices_a\":1",
                        "kube-system/roce",
                        "--fabric=verbs",
                        "--ambient-caps=+ipc_lock",
                        "--memory=65536MiB",
                        "\"memory\":\"66304Mi\"",
                        "--belay.network.traffic-class=106");
        assertThat(render("-f", CHART.resolve("ci/dra-values.yaml"))
                        .get("DaemonSet/belay-agent")
                        .toString())
                .contains("\"resourceClaimTemplateName\":\"one-nic\"", "\"hostNetwork\":true");
    }

    @ParameterizedTest
    @CsvSource({
        "agent.pool=4G, /agent/pool",
        "agent.poool=4Gi, poool",
        "coordinator.replicas=2, needs catalog.postgresql.url",
        "fabric.kind=verbs, needs a device",
        "tls.agentSecret=mine, go together",
        "catalog.postgresql.url=postgresql://me:secret@host/db, /catalog/postgresql/url"
    })
    void badValuesAreRefusedByName(String value, String words) {
        Child helm = helm("template", CHART, "--set", value);
        assertThat(helm.awaitExit()).isNotZero();
        assertThat(helm.output()).contains(words);
    }

    @Test
    void itsCertificatesSecureACluster(@TempDir Path folder) throws IOException {
        for (var file :
                render().get("Secret/belay-coordinator-tls").path("data").properties()) {
            Files.write(
                    folder.resolve(file.getKey()),
                    Base64.getDecoder().decode(file.getValue().asString()));
        }
        try (var cluster = Lab.cluster(
                "tls",
                "--memory=256MB",
                "--belay.tls.certificate=" + folder.resolve("tls.crt"),
                "--belay.tls.key=" + folder.resolve("tls.key"))) {
            Server head = cluster.startCoordinator("coordinator");
            assertThat(head.url()).startsWith("https://");
            Server trusting = cluster.startAgent("trusting", List.of("--belay.ca=" + folder.resolve("ca.crt")));
            assertThatThrownBy(cluster.startAgent("wary", List.of())::awaitReady)
                    .hasMessageContaining("BELAY_CA");
            trusting.awaitReady();

            Function<String, Child> status = authority -> cluster.start(
                    "status",
                    Map.of("BELAY_HOME", head.home().toString(), "BELAY_CA", authority),
                    cluster.distribution().launcher(),
                    "status");
            Child refused = status.apply("");
            assertThat(refused.awaitExit()).isNotZero();
            assertThat(refused.output()).contains("BELAY_CA");
            status.apply(folder.resolve("ca.crt").toString()).awaitLine("trusting");
        }
    }

    /** By kind and name. */
    private static Map<String, JsonNode> render(Object... options) {
        Child helm = helm(Stream.concat(Stream.of("template", "belay", CHART), Stream.of(options))
                .toArray());
        helm.awaitSuccess();
        return StreamSupport.stream(new Yaml().loadAll(helm.output()).spliterator(), false)
                .filter(Objects::nonNull)
                .<JsonNode>map(Api.JSON::valueToTree)
                .collect(toMap(
                        part -> part.path("kind").asString() + "/"
                                + part.at("/metadata/name").asString(),
                        part -> part));
    }

    private static Child helm(Object... arguments) {
        return CLUSTER.start(
                "helm",
                Map.of("KUBECONFIG", "/dev/null"),
                Stream.concat(Stream.of(Lab.tool("helm/bin/helm")), Stream.of(arguments))
                        .toArray());
    }
}
