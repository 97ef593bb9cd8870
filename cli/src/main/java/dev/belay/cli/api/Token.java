package dev.belay.cli.api;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A token, without its secret. Only a tenant's has a prefix and a share, and one from the settings has no time. */
public record Token(
        String name,
        String kind,
        @Nullable String prefix,
        @Nullable Integer share,
        @Nullable Instant createdAt) {
    /** The secret is given this once. */
    public record New(String secret, Token token) {}
}
