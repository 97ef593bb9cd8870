package dev.belay.service.agent;

import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.PlaneReport;
import dev.belay.service.config.OwnToken;
import java.net.URI;
import java.time.Duration;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.util.UriComponentsBuilder;
import tools.jackson.databind.json.JsonMapper;

/** An agent's requests to the coordinator. Each throws {@link RestClientException}. */
final class CoordinatorClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(5);

    private final Supplier<URI> coordinator;
    private final String node;
    private final RestClient http;

    CoordinatorClient(Supplier<URI> coordinator, String node, OwnToken token, JsonMapper json) {
        this.coordinator = coordinator;
        this.node = node;
        SimpleClientHttpRequestFactory requests = new SimpleClientHttpRequestFactory();
        requests.setConnectTimeout(CONNECT_TIMEOUT);
        requests.setReadTimeout(Orders.POLL_WAIT.plus(CONNECT_TIMEOUT));
        this.http = RestClient.builder()
                .requestFactory(requests)
                .configureMessageConverters(converters ->
                        converters.disableDefaults().addCustomConverter(new JacksonJsonHttpMessageConverter(json)))
                .defaultHeaders(headers -> headers.setBearerAuth(token.value()))
                .build();
    }

    void report(NodeReport report) {
        put(agent(), report);
    }

    /** Waits for orders other than this version; null if there were none in time. */
    @Nullable
    Orders orders(long after) {
        return http.get()
                .uri(agent().pathSegment("orders")
                        .queryParam("after", after)
                        .build()
                        .toUri())
                .retrieve()
                .body(Orders.class);
    }

    void show(PlaneReport plane) {
        put(agent().pathSegment("plane"), plane);
    }

    void leave(String home) {
        http.delete()
                .uri(agent().queryParam("home", home).build().toUri())
                .retrieve()
                .toBodilessEntity();
    }

    /** Whether asking again cannot help. A conflict can: the other agent of this name may be dead. */
    static boolean isFinal(RestClientException failure) {
        return failure instanceof RestClientResponseException response
                && response.getStatusCode().is4xxClientError()
                && !response.getStatusCode().isSameCodeAs(HttpStatus.CONFLICT);
    }

    String explain(RestClientException failure) {
        String cause = String.valueOf(failure.getMostSpecificCause().getMessage());
        if (failure instanceof RestClientResponseException response) {
            HttpHeaders headers = response.getResponseHeaders();
            boolean problem =
                    headers != null && MediaType.APPLICATION_PROBLEM_JSON.isCompatibleWith(headers.getContentType());
            ProblemDetail detail = problem ? response.getResponseBodyAs(ProblemDetail.class) : null;
            cause = response.getStatusCode().isSameCodeAs(HttpStatus.UNAUTHORIZED)
                    ? "it does not accept this agent's BELAY_TOKEN"
                    : detail != null ? String.valueOf(detail.getDetail()) : "it answers " + response.getStatusCode();
        }
        return coordinator.get() + ": " + cause;
    }

    private void put(UriComponentsBuilder uri, Object body) {
        http.put()
                .uri(uri.build().toUri())
                .contentType(MediaType.APPLICATION_JSON)
                .body(body)
                .retrieve()
                .toBodilessEntity();
    }

    private UriComponentsBuilder agent() {
        return UriComponentsBuilder.fromUri(coordinator.get()).pathSegment("api", "v1", "agents", node);
    }
}
