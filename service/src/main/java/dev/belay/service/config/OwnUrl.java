package dev.belay.service.config;

import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Objects;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.boot.web.server.autoconfigure.ServerProperties;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Where this process serves HTTP. Writing it to the home directory tells everyone that the server is ready. */
@Component
public class OwnUrl {
    private static final Logger LOG = LoggerFactory.getLogger(OwnUrl.class);

    private final Environment environment;
    private final ServerProperties server;
    private final Home home;
    private final BelayProperties properties;

    OwnUrl(Environment environment, ServerProperties server, Home home, BelayProperties properties) {
        this.properties = properties;
        this.server = server;
        this.environment = environment;
        this.home = home;
    }

    /** Known once the web server has started. */
    public URI get() {
        InetAddress address = Stream.of(server.getAddress(), properties.address())
                .filter(its -> its != null && !its.isAnyLocalAddress())
                .findFirst()
                .orElse(InetAddress.getLoopbackAddress());
        String host = Objects.requireNonNullElse(properties.host(), address.getHostAddress());
        try {
            return new URI(
                    properties.tls().certificate() == null ? "http" : "https",
                    null,
                    host,
                    environment.getRequiredProperty("local.server.port", Integer.class),
                    null,
                    null,
                    null);
        } catch (URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    @EventListener(ApplicationReadyEvent.class)
    void announce() throws IOException {
        home.write("url", get().toString());
        LOG.info("Ready at {} as {}", get(), String.join(" and ", environment.getActiveProfiles()));
    }
}
