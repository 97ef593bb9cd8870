package dev.belay.cli.api;

import java.util.Locale;

/** How safe a checkpoint is. */
public enum Level {
    /** It survives the loss of any one failure domain. */
    COMMITTED,
    /** It is in the store and fsynced. */
    DURABLE;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
