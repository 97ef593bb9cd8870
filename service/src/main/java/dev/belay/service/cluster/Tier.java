package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Where chunks are kept, fastest first. */
public enum Tier {
    MEMORY,
    PARTNER,
    STORE;

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
