package dev.belay.cli.bench;

import dev.belay.cli.api.Api;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.text.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

@Command(
        name = "checkpoint",
        description = {
            "Time checkpoints and restores beside a plain memcpy and plain file writes.",
            "It starts a server of its own, and needs about 7 times the ranks' total size in free memory."
        })
final class CheckpointBenchCommand implements Callable<Integer> {
    private static final long MIB = 1 << 20;

    @Option(names = "--ranks", paramLabel = "N", description = "Rank processes (default: 2).")
    private int ranks = 2;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "State of each rank (default: 512MiB).")
    private long size = 512 * MIB;

    @Option(names = "--rounds", paramLabel = "N", description = "Checkpoints after the first (default: 7).")
    private int rounds = 7;

    @Option(names = "--idle", paramLabel = "TIME", description = "How long to watch the idle agent (default: 10s).")
    private Duration idle = Duration.ofSeconds(10);

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "Where the store and the fsynced file go (default: /var/tmp).")
    private Path directory = Path.of("/var/tmp");

    @Option(names = "--tmpfs", paramLabel = "DIR", description = "Where the tmpfs file goes (default: /dev/shm).")
    private Path tmpfs = Path.of("/dev/shm");

    @Option(names = "--logs", paramLabel = "DIR", description = "Keep the log of every process here.")
    private @Nullable Path logs;

    @Option(names = "--json", description = "Print every sample as JSON.")
    private boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(ranks >= 1 && ranks <= 1024, "--ranks must be from 1 to 1024.");
        require(size >= 8 && size % 8 == 0 && size <= 1L << 40, "--size must be a multiple of 8 bytes, up to 1TiB.");
        require(rounds >= 1 && rounds <= 1000, "--rounds must be from 1 to 1000.");
        require(idle.isPositive(), "--idle must be more than zero.");

        long poolMib = 4L * ranks * Math.ceilDiv(size, MIB) + 256;
        var options = List.of("--fabric", "sockets", "--memory", poolMib + "MB");
        try (var cluster = new LocalCluster(directory, logs, Duration.ofMinutes(10), options)) {
            CheckpointResults results = new CheckpointBench(cluster, ranks, size, tmpfs).run(rounds, idle);
            System.out.println(
                    json ? Api.JSON.writerWithDefaultPrettyPrinter().writeValueAsString(results) : results.report());
        }
        return 0;
    }

    private void require(boolean condition, String rule) {
        if (!condition) {
            throw new ParameterException(new CommandLine(this).setCommandName("belay bench checkpoint"), rule);
        }
    }

    static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return Units.parseSize(text);
        }
    }
}
