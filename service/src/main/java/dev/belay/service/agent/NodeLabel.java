package dev.belay.service.agent;

import dev.belay.service.config.StartFailure;
import dev.belay.service.config.TlsSettings;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.springframework.http.HttpHeaders;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import tools.jackson.databind.JsonNode;

/** Reads a label of the Kubernetes node that this pod runs on, which the downward API does not give. */
final class NodeLabel {
    private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private NodeLabel() {}

    /** A node that lacks it is refused: as a domain of its own, it would count as safe from its neighbours' failures. */
    static String read(String node, String label) {
        String host = System.getenv("KUBERNETES_SERVICE_HOST");
        if (host == null) {
            throw new StartFailure("belay.domain-label is for a pod in Kubernetes: use --domain");
        }
        try (HttpClient client = HttpClient.newBuilder()
                .sslContext(TlsSettings.trusting(ACCOUNT.resolve("ca.crt")))
                .connectTimeout(PATIENCE)
                .build()) {
            var requests = new JdkClientHttpRequestFactory(client);
            requests.setReadTimeout(PATIENCE);
            URI url = new URI(
                    "https",
                    null,
                    host,
                    Integer.parseInt(System.getenv("KUBERNETES_SERVICE_PORT")),
                    "/api/v1/nodes/" + node,
                    null,
                    null);
            JsonNode found = RestClient.builder()
                    .requestFactory(requests)
                    .build()
                    .get()
                    .uri(url)
                    .header(
                            HttpHeaders.AUTHORIZATION,
                            "Bearer "
                                    + Files.readString(ACCOUNT.resolve("token")).strip())
                    .retrieve()
                    .requiredBody(JsonNode.class);
            String value = found.path("metadata").path("labels").path(label).asString("");
            if (value.isEmpty()) {
                throw new StartFailure(
                        "node " + node + " has no label " + label + ", which is to name its failure domain");
            }
            return value;
        } catch (IOException | URISyntaxException | RestClientException e) {
            throw new StartFailure("cannot ask Kubernetes for the labels of node " + node + ": " + e.getMessage(), e);
        }
    }
}
