package dev.belay.service.config;

import dev.belay.dataplane.Tuning;
import dev.belay.dataplane.fabric.FabricConfig;
import dev.belay.service.cluster.Tokens;
import dev.belay.service.store.Compression;
import dev.belay.service.store.DirectoryStore;
import dev.belay.service.store.S3Settings;
import dev.belay.service.store.S3Store;
import dev.belay.service.store.Store;
import java.net.InetAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The {@code belay.*} settings. The manual's configuration page says what each is for.
 *
 * @param store a directory or {@code s3://bucket/prefix}; null for {@code store} in the home directory
 * @param memory in bytes; null for a quarter of the machine's, or of the container's
 * @param coordinator the URLs to try in turn; none when this process is the coordinator too
 */
@ConfigurationProperties(value = "belay", ignoreUnknownFields = false)
public record BelayProperties(
        Path home,
        @Nullable String token,
        @Nullable String nodeToken,
        @Nullable String readOnlyToken,
        @DefaultValue TlsSettings tls,
        @Nullable Path ca,
        @DefaultValue CatalogSettings catalog,
        @Nullable Path socket,
        @Nullable String store,
        @DefaultValue S3Settings s3,
        @DefaultValue("none") Compression compression,
        @Nullable String node,
        @Nullable String domain,
        @Nullable String domainLabel,
        @DefaultValue List<URI> coordinator,
        @Nullable String host,
        @Nullable InetAddress address,
        @Nullable String memory,
        @DefaultValue("auto") FabricConfig.Kind fabric,
        @DefaultValue List<String> devices,
        @DefaultValue Network network,
        @DefaultValue Tuning dataplane,

        @DefaultValue("10s") @DurationUnit(ChronoUnit.SECONDS)
        Duration lease,

        @DefaultValue("5s") @DurationUnit(ChronoUnit.SECONDS)
        Duration pauseTimeout,

        @DefaultValue("10m") @DurationUnit(ChronoUnit.SECONDS)
        Duration linger,

        @DefaultValue("5m") @DurationUnit(ChronoUnit.SECONDS)
        Duration flushOnExit) {

    public BelayProperties {
        home = home.toAbsolutePath();
        token = cleanToken("BELAY_TOKEN", token);
        nodeToken = cleanToken("belay.node-token", nodeToken);
        readOnlyToken = cleanToken("belay.read-only-token", readOnlyToken);
        memory = memory == null ? null : Long.toString(Sizes.parse("belay.memory", memory));
        Durations.requireWithin("belay.lease", lease, Duration.ofMillis(500), Duration.ofHours(1));
        Durations.requireWithin("belay.pause-timeout", pauseTimeout, Duration.ofMillis(100), Duration.ofHours(1));
        Durations.requireWithin("belay.linger", linger, Duration.ZERO, Duration.ofDays(365));
        Durations.requireWithin("belay.flush-on-exit", flushOnExit, Duration.ZERO, Duration.ofDays(1));
    }

    /** Throws {@link IllegalArgumentException} if a setting is out of range. */
    public FabricConfig fabricConfig() {
        return network.toConfig(fabric, devices, address);
    }

    public Store openStore() {
        if (store != null && store.startsWith("s3:")) {
            try {
                return S3Store.open(store, s3, home);
            } catch (IllegalArgumentException e) {
                throw new StartFailure(String.valueOf(e.getMessage()), e);
            }
        } else if (store != null && store.matches("[A-Za-z][A-Za-z0-9+.-]*://.*")) {
            throw new StartFailure("the store must be a directory or s3://BUCKET/PREFIX, not " + store);
        }
        return new DirectoryStore(store == null ? home.resolve("store") : Path.of(store));
    }

    /** Tokens are kept as plain hashes, which would not hide a short one. */
    private static @Nullable String cleanToken(String name, @Nullable String given) {
        String token = given == null ? "" : Tokens.clean(given);
        if (!token.isEmpty() && !token.matches("\\p{Graph}{16,512}")) {
            throw new IllegalArgumentException(name + " must have 16 to 512 printable ASCII characters, and no spaces");
        }
        return token.isEmpty() ? null : token;
    }
}
