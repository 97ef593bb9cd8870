package dev.belay.service.config;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;
import org.springframework.web.util.UriUtils;

/**
 * The {@code belay.catalog.*} settings.
 *
 * @param url of a PostgreSQL database, as libpq or JDBC writes it; null for SQLite in the home directory
 * @param takeover how long a coordinator may be silent before PostgreSQL gives its lock to a standby
 */
public record CatalogSettings(
        @Nullable String url,
        @Nullable String user,
        @Nullable String password,

        @DefaultValue("4s") @DurationUnit(ChronoUnit.SECONDS)
        Duration takeover) {
    /** The hosts are left to the driver, as there may be several. */
    private static final Pattern URL =
            Pattern.compile("(?:jdbc:)?postgres(?:ql)?://(?:([^:@/]*)(?::([^@/]*))?@)?([^/?@]+)(?:/([^?]*))?(\\?.*)?");

    public CatalogSettings {
        url = url == null || url.isBlank() ? null : url.strip();
        if (url != null && !URL.matcher(url).matches()) {
            throw new IllegalArgumentException(
                    "belay.catalog.url must be of the form postgresql://USER@HOST:PORT/DATABASE");
        }
        Durations.requireWithin("belay.catalog.takeover", takeover, Duration.ofSeconds(1), Duration.ofHours(1));
    }

    public String jdbcUrl() {
        return "jdbc:" + this + part(5).orElse("");
    }

    /** A password is often read from a file, with its line end. */
    public Properties credentials() {
        Properties credentials = new Properties();
        Optional.ofNullable(user).or(() -> decoded(1)).ifPresent(name -> credentials.setProperty("user", name.strip()));
        Optional.ofNullable(password)
                .map(text -> text.replaceFirst("[\r\n]+$", ""))
                .or(() -> decoded(2))
                .ifPresent(text -> credentials.setProperty("password", text));
        return credentials;
    }

    /** Without the parts that may have a password. */
    @Override
    public String toString() {
        return url == null ? "SQLite" : "postgresql://" + part(3).orElseThrow() + "/" + part(4).orElse("");
    }

    private Optional<String> decoded(int group) {
        return part(group).map(text -> UriUtils.decode(text, StandardCharsets.UTF_8));
    }

    private Optional<String> part(int group) {
        return Optional.ofNullable(url)
                .map(URL::matcher)
                .filter(Matcher::matches)
                .map(parts -> parts.group(group));
    }
}
