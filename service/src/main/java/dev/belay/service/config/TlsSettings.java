package dev.belay.service.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;

/** The {@code belay.tls.*} settings: PEM files with which a server speaks HTTPS. They are read again when they change. */
public record TlsSettings(
        @Nullable Path certificate, @Nullable Path key) {
    public TlsSettings {
        if ((certificate == null) != (key == null)) {
            throw new IllegalArgumentException("belay.tls.certificate and belay.tls.key go together");
        }
    }

    /** Spring Boot's own settings for them. */
    public Map<String, Object> asServerProperties() {
        if (certificate == null || key == null) {
            return Map.of();
        }
        String bundle = "spring.ssl.bundle.pem.belay.";
        return Map.of(
                "server.ssl.bundle",
                "belay",
                bundle + "reload-on-update",
                true,
                bundle + "keystore.certificate",
                location("belay.tls.certificate", certificate),
                bundle + "keystore.private-key",
                location("belay.tls.key", key));
    }

    /** For a client that trusts the authorities in this PEM file alone. */
    public static SSLContext trusting(Path authorities) {
        PemSslStoreDetails trusted = PemSslStoreDetails.forCertificates(location("belay.ca", authorities));
        try {
            return SslBundle.of(new PemSslStoreBundle(null, trusted)).createSslContext();
        } catch (IllegalStateException e) {
            throw new StartFailure(authorities + " has no certificate in PEM form", e);
        }
    }

    private static String location(String setting, Path file) {
        if (!Files.isReadable(file)) {
            throw new StartFailure("cannot read " + file + ", which " + setting + " names");
        }
        return "file:" + file.toAbsolutePath();
    }
}
