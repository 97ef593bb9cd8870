package dev.belay.service.cluster;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** The phases of an epoch in their order, and its two ends. */
public enum EpochState {
    /** Behind another epoch of its job. */
    QUEUED,
    PAUSING,
    CAPTURING,
    REPLICATING,
    /** In two failure domains. */
    COMMITTED,
    /** In the store. */
    DURABLE,
    FAILED,
    /** Let go in favour of newer epochs. */
    DROPPED;

    public boolean isGone() {
        return this == FAILED || this == DROPPED;
    }

    /** Whether ranks have yet to give their part. */
    public boolean isOpen() {
        return compareTo(CAPTURING) <= 0;
    }

    public boolean hasReached(EpochState level) {
        return !isGone() && compareTo(level) >= 0;
    }

    @JsonValue
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
