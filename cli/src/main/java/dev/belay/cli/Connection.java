package dev.belay.cli;

import dev.belay.cli.api.Api;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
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
        return new Api(url, token);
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
            return Files.readString(file);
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
