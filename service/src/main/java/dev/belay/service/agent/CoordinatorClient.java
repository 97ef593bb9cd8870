package dev.belay.service.agent;

import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.PlaneReport;
import dev.belay.service.cluster.Wire;
import dev.belay.service.config.OwnToken;
import dev.belay.service.config.TlsSettings;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.net.ssl.HostnameVerifier;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ProblemDetail;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.converter.json.JacksonJsonHttpMessageConverter;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.ResourceAccessException;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * An agent's requests to the coordinator. Each throws {@link RestClientException}. A report that gets no answer moves
 * them all on to the next URL.
 */
final class CoordinatorClient {
    private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);

    /** Short enough that the lease survives a takeover from a coordinator that is frozen. */
    private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(4);

    private static final HostnameVerifier ANY_NAME = (_, _) -> true;

    private final Supplier<List<URI>> coordinators;
    private final String node;
    private final RestClient http;
    private volatile int current;
    private long serial;

    /** With {@code own}, the coordinator is this process, whatever name its certificate has. */
    CoordinatorClient(
            Supplier<List<URI>> coordinators,
            boolean own,
            String node,
            OwnToken token,
            @Nullable Path authorities,
            Supplier<Duration> lease) {
        this.coordinators = coordinators;
        this.node = node;
        SSLSocketFactory sockets =
                authorities == null ? null : TlsSettings.trusting(authorities).getSocketFactory();
        var requests = new SimpleClientHttpRequestFactory() {
            @Override
            protected void prepareConnection(HttpURLConnection connection, String method) throws IOException {
                super.prepareConnection(connection, method);
                Duration wait = method.equals("GET") ? Orders.POLL_WAIT : Duration.ZERO;
                connection.setReadTimeout((int) (wait.toMillis()
                        + Math.max(ANSWER_TIMEOUT.toMillis(), lease.get().toMillis() / 3)));
                if (connection instanceof HttpsURLConnection secure) {
                    Optional.ofNullable(sockets).ifPresent(secure::setSSLSocketFactory);
                    if (own) {
                        secure.setHostnameVerifier(ANY_NAME);
                    }
                }
            }
        };
        requests.setConnectTimeout(CONNECT_TIMEOUT);
        this.http = RestClient.builder()
                .requestFactory(requests)
                .configureMessageConverters(converters -> converters
                        .disableDefaults()
                        .addCustomConverter(new JacksonJsonHttpMessageConverter(Wire.MAPPER)))
                .defaultHeaders(headers -> headers.setBearerAuth(token.value()))
                .defaultHeader(Wire.PROTOCOL_HEADER, Integer.toString(Wire.PROTOCOL))
                .build();
    }

    /** From one thread. Returns the term of the coordinator that has taken it. */
    long report(NodeReport report) {
        try {
            String term = put(agent().queryParam("serial", ++serial), report).getFirst(Wire.TERM_HEADER);
            if (term == null || !term.matches("[0-9]{1,18}")) {
                throw new ResourceAccessException("what answers there is no coordinator");
            }
            return Long.parseLong(term);
        } catch (ResourceAccessException | HttpServerErrorException e) {
            current = (current + 1) % coordinators.get().size();
            throw e;
        }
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
        return failure.contains(CertificateException.class)
                || (failure instanceof HttpClientErrorException response
                        && !response.getStatusCode().isSameCodeAs(HttpStatus.CONFLICT));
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
        } else if (failure.contains(CertificateException.class)) {
            cause = "its certificate is not trusted (" + cause + "). Name its authority's certificate in BELAY_CA";
        }
        return coordinators.get().stream().map(URI::toString).collect(Collectors.joining(", ")) + ": " + cause;
    }

    private HttpHeaders put(UriComponentsBuilder uri, Object body) {
        return http.put()
                .uri(uri.build().toUri())
                .contentType(MediaType.APPLICATION_JSON)
                .body(body)
                .retrieve()
                .toBodilessEntity()
                .getHeaders();
    }

    private UriComponentsBuilder agent() {
        return UriComponentsBuilder.fromUri(coordinators.get().get(current)).pathSegment("api", "v1", "agents", node);
    }
}
