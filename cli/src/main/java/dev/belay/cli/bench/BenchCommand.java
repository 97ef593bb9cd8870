package dev.belay.cli.bench;

import picocli.CommandLine.Command;

/** The benchmarks. */
@Command(name = "bench", description = "Measure Belay on this machine.", subcommands = CheckpointBenchCommand.class)
public final class BenchCommand {}
