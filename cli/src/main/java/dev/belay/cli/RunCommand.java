package dev.belay.cli;

import dev.belay.cli.files.Libc;
import dev.belay.cli.run.CriuKeeper;
import dev.belay.cli.run.FileKeeper;
import dev.belay.cli.run.Keeper;
import dev.belay.cli.run.Signals;
import dev.belay.cli.run.Spawned;
import dev.belay.cli.run.Supervisor;
import dev.belay.cli.run.Workspace;
import dev.belay.client.Rank;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = {
            "Run a program under a job: restore it first, and save its restart files or its processes.",
            "With neither --set nor --criu, the program is one that calls Belay itself."
        })
final class RunCommand implements Callable<Integer> {
    private static final int MOST_SPARES = 1024;

    @Option(
            names = "--job",
            required = true,
            paramLabel = "JOB",
            converter = JobName.class,
            description = "The job's name.")
    private String job = "";

    @Option(names = "--set", paramLabel = "FILE,…", description = "Files that make one restart. May be repeated.")
    private List<String> sets = new ArrayList<>();

    @Option(names = "--with", paramLabel = "GLOB", description = "Append-only outputs to save too. May be repeated.")
    private List<String> outputs = new ArrayList<>();

    @Option(
            names = "--resume",
            paramLabel = "COMMAND",
            description = "A shell command to run instead after a restore; {} is the set's first file.")
    private @Nullable String resume;

    @Option(
            names = "--signal",
            paramLabel = "NAME",
            description = "The signal that makes the program write a set, sent when a checkpoint is asked for.")
    private @Nullable String signal;

    @Option(names = "--criu", description = "Save the processes themselves, when a checkpoint is asked for.")
    private boolean criu;

    @Option(names = "--spare", description = "Wait to take over from a rank that migrates.")
    private boolean spare;

    @Option(
            names = "--count",
            paramLabel = "N",
            description = "How many spares, of a program that calls Belay (default: 1).")
    private int count = 1;

    @Option(names = "--fresh", description = "Start from scratch, though the job has checkpoints.")
    private boolean fresh;

    @Parameters(arity = "1..*", paramLabel = "COMMAND", description = "The program and its arguments, after `--`.")
    private List<String> command = List.of();

    @Override
    public Integer call() throws IOException, InterruptedException {
        boolean linked = sets.isEmpty() && !criu;
        refuse(criu && !sets.isEmpty(), "Give either --set or --criu.");
        refuse(sets.isEmpty() && (resume != null || signal != null), "--resume and --signal need --set.");
        refuse(linked && !outputs.isEmpty(), "--with needs --set or --criu.");
        refuse(spare && fresh, "A spare takes over a running job, so it cannot be --fresh.");
        refuse(count != 1 && !(linked && spare), "--count is for --spare, with a program that calls Belay itself.");
        refuse(count < 1 || count > MOST_SPARES, "--count must be from 1 to " + MOST_SPARES + ".");
        if (linked) {
            return launch();
        }
        Keeper keeper = keeper();
        if (fresh) {
            Libc.call("setenv", "BELAY_FRESH", "1", 1);
        }
        Rank rank = spare ? Rank.attachAsSpare(job) : Rank.attach(job, 0, 1, Rank.Mode.FREE);
        return new Supervisor(rank, keeper).run(spare);
    }

    private Keeper keeper() {
        try {
            var workspace = new Workspace(outputs);
            List<List<String>> members = sets.stream()
                    .map(set -> Stream.of(set.split(",", -1))
                            .map(String::strip)
                            .map(workspace::name)
                            .distinct()
                            .toList())
                    .toList();
            return criu
                    ? new CriuKeeper(workspace, command)
                    : new FileKeeper(
                            workspace, members, command, resume, signal == null ? null : Signals.parse(signal));
        } catch (IllegalArgumentException e) {
            throw new Failure(Exit.USAGE, String.valueOf(e.getMessage()));
        }
    }

    private int launch() throws IOException {
        var variables = new HashMap<>(Map.of("BELAY_JOB", job));
        if (spare || fresh) {
            variables.put(spare ? "BELAY_SPARE" : "BELAY_FRESH", "1");
        }
        List<Spawned> programs = new ArrayList<>();
        Signals.Start<List<Spawned>> start = () -> {
            while (programs.size() < count) {
                programs.add(Spawned.of(command, variables));
            }
            return programs;
        };
        return Signals.passOn(start, true, number -> programs.forEach(program -> program.signal(number))).stream()
                .mapToInt(program -> program.exit().join())
                .max()
                .orElseThrow();
    }

    private static void refuse(boolean wrong, String sentence) {
        if (wrong) {
            throw new Failure(Exit.USAGE, sentence);
        }
    }
}
