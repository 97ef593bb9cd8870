package dev.belay.service.config;

import dev.belay.service.cluster.Tokens;

/** The token that this process was given or made: the admin token on a coordinator. */
public record OwnToken(String value) {
    /** Compares hashes, so the time it takes says nothing of the token. */
    public boolean hasHash(String hash) {
        return Tokens.hash(value).equals(hash);
    }

    @Override
    public String toString() {
        return "(secret)";
    }
}
