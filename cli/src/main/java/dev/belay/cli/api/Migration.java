package dev.belay.cli.api;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A move of one node's ranks to spares. {@code to} is by rank, and {@code millis} has the time of each state that is over. */
public record Migration(
        String job,
        long migration,
        String state,
        String from,
        Map<Integer, String> to,
        @Nullable Long epoch,
        @Nullable String cause,
        Map<String, Long> millis) {
    public boolean done() {
        return state.equals("done");
    }

    public boolean over() {
        return done() || state.equals("failed");
    }
}
