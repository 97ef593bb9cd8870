package dev.belay.cli.bench;

import dev.belay.cli.api.Api;
import dev.belay.cli.text.Units;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;

@Command(
        name = "checkpoint",
        description = {
            "Time checkpoints and restores beside a plain memcpy and plain file writes and reads.",
            "It starts servers of its own, and needs about 12 times the ranks' total size in free memory."
        })
final class CheckpointBenchCommand implements Callable<Integer> {
    private static final long MIB = 1 << 20;

    enum Row {
        SAVE,
        MEMORY,
        COLD,
        TENTH,
        STREAM,
        PARTNER,
        IDLE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    @Parameters(paramLabel = "ROW", description = "Any of ${COMPLETION-CANDIDATES} (default: all).")
    private List<Row> rows = new ArrayList<>();

    @Option(names = "--ranks", paramLabel = "N", description = "Rank processes (default: 2).")
    private int ranks = 2;

    @Option(
            names = "--size",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "State of each rank (default: 512MiB).")
    private long size = 512 * MIB;

    @Option(
            names = "--object",
            paramLabel = "SIZE",
            converter = Size.class,
            description = "The object that is read from a partner (default: 2GiB).")
    private long objectSize = 2048 * MIB;

    @Option(names = "--rounds", paramLabel = "N", description = "Samples of each figure (default: 5).")
    private int rounds = 5;

    @Option(
            names = "--peer",
            paramLabel = "NAME=PROGRAM",
            description = "Time another library too, whose ranks this program launches.")
    private Map<String, Path> peers = new LinkedHashMap<>();

    @Option(names = "--idle", paramLabel = "TIME", description = "How long to watch the idle agent (default: 10s).")
    private Duration idle = Duration.ofSeconds(10);

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            description = "Where the store and the fsynced files go (default: /var/tmp).")
    private Path directory = Path.of("/var/tmp");

    @Option(names = "--tmpfs", paramLabel = "DIR", description = "Where the tmpfs files go (default: /dev/shm).")
    private Path tmpfs = Path.of("/dev/shm");

    @Option(names = "--logs", paramLabel = "DIR", description = "Keep the log of every process here.")
    private @Nullable Path logs;

    @Option(names = "--json", description = "Print every sample as JSON.")
    private boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException {
        require(ranks >= 1 && ranks <= 1024, "--ranks must be from 1 to 1024.");
        requireSize("--size", size);
        requireSize("--object", objectSize);
        require(rounds >= 1 && rounds <= 1000, "--rounds must be from 1 to 1000.");
        require(idle.isPositive(), "--idle must be more than zero.");
        require(Files.isDirectory(directory), "--dir must be a folder.");
        require(
                Files.isDirectory(tmpfs) && Files.getFileStore(tmpfs).type().equals("tmpfs"),
                tmpfs + " is not a folder on a tmpfs. Name one with --tmpfs.");
        peers.forEach((name, program) -> {
            require(name.matches("[\\w-]+"), "A peer's name is made of letters, digits, _ and -.");
            require(Files.isExecutable(program), "The peer " + name + " has no program " + program + ".");
        });

        var shape = new Shape(ranks, size, objectSize, rounds, idle, directory, tmpfs, logs, peers);
        var measured = new LinkedHashMap<String, List<Figures>>();
        for (Row row : rows.isEmpty() ? List.of(Row.values()) : rows) {
            System.err.println("Measuring: " + row);
            measured.put(row.toString(), measure(row, shape));
        }
        var results = new CheckpointResults(
                ranks, size, Files.getFileStore(directory).type(), List.copyOf(peers.keySet()), measured);
        System.out.println(
                json ? Api.JSON.writerWithDefaultPrettyPrinter().writeValueAsString(results) : results.report());
        return 0;
    }

    /** Each row has servers of its own, so it gives the same figures alone as with the others. */
    private List<Figures> measure(Row row, Shape shape) throws IOException, InterruptedException {
        try (var rig = new Rig(shape, row.toString(), row == Row.PARTNER ? objectSize : ranks * size)) {
            var saves = new Saves(shape, rig);
            var restores = new Restores(shape, rig);
            return switch (row) {
                case SAVE -> saves.regions();
                case MEMORY -> restores.fromMemory();
                case COLD -> restores.fromColdStore();
                case TENTH -> saves.tenthChanged();
                case STREAM -> saves.streams();
                case PARTNER -> restores.fromPartner();
                case IDLE -> saves.idle();
            };
        }
    }

    private void requireSize(String option, long bytes) {
        require(
                bytes >= 8 && bytes % 8 == 0 && bytes <= 1L << 40,
                option + " must be a multiple of 8 bytes, up to 1TiB.");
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
