package dev.belay.cli;

import java.time.Duration;
import picocli.CommandLine.Option;

/** The options of a subcommand that starts something and waits for it. */
final class WaitOptions {
    @Option(names = "--no-wait", order = 80, description = "Return once the coordinator has taken the request.")
    boolean noWait;

    @Option(
            names = "--timeout",
            order = 81,
            paramLabel = "TIME",
            description = "Stop waiting after this (default: 1h).")
    Duration timeout = Duration.ofHours(1);
}
