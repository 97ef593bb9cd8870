package dev.belay.service.config;

import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Objects;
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

    OwnUrl(Environment environment, ServerProperties server, Home home) {
        this.server = server;
        this.environment = environment;
        this.home = home;
    }

    /** Known once the web server has started. */
    public URI get() {
        InetAddress bound = Objects.requireNonNullElse(server.getAddress(), InetAddress.getLoopbackAddress());
        String host =
                bound.isAnyLocalAddress() ? InetAddress.getLoopbackAddress().getHostAddress() : bound.getHostAddress();
        try {
            return new URI(
                    "http",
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
