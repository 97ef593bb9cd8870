package dev.belay.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.belay.cli.api.Api;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** Finds the coordinator and the token: in the environment, or else where a server left them in its home. */
final class Connection {
    private final Map<String, String> environment;

    Connection(Map<String, String> environment) {
        this.environment = environment;
    }

    Api open(@Nullable String givenUrl) {
        String url = givenUrl != null
                ? givenUrl
                : setting("BELAY_URL", "url", Exit.UNREACHABLE, "Start `belay server`, or set BELAY_URL.");
        if (!isHttp(url)) {
            throw new Failure(Exit.USAGE, "'" + url + "' is not a URL such as http://127.0.0.1:7470.");
        }
        String token = setting("BELAY_TOKEN", "token", Exit.DENIED, "Set BELAY_TOKEN to the coordinator's token.");
        if (!token.matches("\\p{Graph}+")) {
            throw new Failure(Exit.DENIED, "The token is empty, or has characters that no token has.");
        }
        return new Api(
                url,
                token,
                variable("BELAY_CA").map(Path::of).map(Connection::trusting).orElse(null));
    }

    private static SSLContext trusting(Path authorities) {
        try {
            KeyStore trusted = KeyStore.getInstance(KeyStore.getDefaultType());
            trusted.load(null, null);
            byte[] pem = read(authorities, Exit.USAGE, "BELAY_CA names it.").getBytes(UTF_8);
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(new ByteArrayInputStream(pem))) {
                trusted.setCertificateEntry(Integer.toString(trusted.size()), certificate);
            }
            TrustManagerFactory managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            managers.init(trusted);
            SSLContext tls = SSLContext.getInstance("TLS");
            tls.init(null, managers.getTrustManagers(), null);
            return tls;
        } catch (IOException | GeneralSecurityException e) {
            throw new Failure(Exit.USAGE, authorities + ", which BELAY_CA names, has no certificate in PEM form.");
        }
    }

    /** The server that has this home, whatever coordinator BELAY_URL names. */
    Optional<String> ownUrl() {
        Path file = home().resolve("url");
        return Files.exists(file) ? Optional.of(read(file, Exit.UNREACHABLE, "").strip()) : Optional.empty();
    }

    private static boolean isHttp(String url) {
        try {
            return url.matches("https?://.+") && new URI(url).getHost() != null;
        } catch (URISyntaxException _) {
            return false;
        }
    }

    private String setting(String variable, String name, Exit exit, String cure) {
        return variable(variable)
                .orElseGet(() -> read(home().resolve(name), exit, cure))
                .strip();
    }

    private static String read(Path file, Exit exit, String cure) {
        try {
            return Files.readString(file).replace("\uFEFF", "");
        } catch (IOException e) {
            String problem = e instanceof NoSuchFileException ? " does not exist. " : " cannot be read. ";
            throw new Failure(exit, file + problem + cure);
        }
    }

    private Path home() {
        String user = variable("HOME").orElseGet(() -> System.getProperty("user.home"));
        return Path.of(variable("BELAY_HOME").orElse(user + "/.local/state/belay"));
    }

    private Optional<String> variable(String name) {
        return Optional.ofNullable(environment.get(name)).filter(value -> !value.isEmpty());
    }
}
