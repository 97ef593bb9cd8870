package dev.belay.cli.bench;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a run was asked to measure. Sizes are in bytes; {@code peers} has the program that launches each, by name. */
record Shape(
        int ranks,
        long size,
        long objectSize,
        int rounds,
        Duration idle,
        Path disk,
        Path tmpfs,
        @Nullable Path logs,
        Map<String, Path> peers) {}
