package dev.belay.cli;

import dev.belay.cli.text.Units;
import java.io.Console;
import java.time.Duration;
import java.util.Optional;

/** A bounded wait that shows its progress: on one line at a terminal, and in a log by a line for each change. */
final class Waiting implements AutoCloseable {
    /** How often to look, and so to redraw. */
    static final Duration TICK = Duration.ofMillis(200);

    private static final String CLEAR_LINE = "\r\033[K";

    private final boolean terminal =
            Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent();
    private final long start = System.nanoTime();
    private final Duration timeout;
    private String shown = "";

    Waiting(Duration timeout) {
        this.timeout = timeout;
    }

    /** Says what is still going on, or fails if the time is up. */
    void still(String status) {
        if (Duration.ofNanos(System.nanoTime() - start).compareTo(timeout) > 0) {
            throw new Failure(
                    Exit.TIMEOUT, "Gave up waiting after " + Units.time(timeout) + "; this goes on: " + status + ".");
        }
        if (terminal) {
            System.err.print(CLEAR_LINE + status + " (" + elapsed() + ")");
        } else if (!status.equals(shown)) {
            System.err.println(status);
        }
        shown = status;
    }

    String elapsed() {
        return Units.since(start);
    }

    @Override
    public void close() {
        if (terminal && !shown.isEmpty()) {
            System.err.print(CLEAR_LINE);
        }
    }
}
