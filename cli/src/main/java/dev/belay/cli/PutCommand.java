package dev.belay.cli;

import dev.belay.cli.files.Sources;
import dev.belay.cli.files.Totals;
import dev.belay.cli.text.Units;
import dev.belay.client.Checkpoint;
import dev.belay.client.Outcome;
import dev.belay.client.Rank;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "put",
        description = "Save files, folders or standard input as one checkpoint, and wait until it is durable.")
final class PutCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String job = "";

    @Parameters(
            index = "1..*",
            arity = "1..*",
            paramLabel = "PATH",
            description = "What to save, named as `cp -r` would name it. `-` is standard input.")
    private List<String> paths = List.of();

    @Option(names = "--name", paramLabel = "NAME", description = "The name for standard input (default: stdin).")
    private @Nullable String name;

    @Override
    public Integer call() {
        if (name != null && !paths.contains(Sources.STANDARD_INPUT)) {
            throw new Failure(Exit.USAGE, "--name is for standard input, so one PATH must be `-`.");
        }
        if (name != null && (name.contains("/") || List.of("", ".", "..").contains(name))) {
            throw new Failure(Exit.USAGE, "--name takes the name of a file, with no folder.");
        }
        if (paths.contains("")) {
            throw new Failure(Exit.USAGE, "A path cannot be empty.");
        }
        long start = System.nanoTime();
        var sources = new Sources(paths, Objects.requireNonNullElse(name, "stdin"));
        Rank rank = Rank.attach(job, 0, 1, Rank.Mode.LOCKSTEP);
        Totals totals = sources.writeTo(rank);
        if (rank.checkpoint(0) == Outcome.RESTART) {
            throw new Failure(Exit.FAILED, "Job " + job + " was rolled back meanwhile, so nothing was saved.");
        }
        rank.awaitDurable();
        long epoch = rank.saved().map(Checkpoint::epoch).orElseThrow();
        rank.detach();
        System.out.println("Epoch %d of %s is durable after %s: %s.".formatted(epoch, job, Units.since(start), totals));
        return Exit.OK.code;
    }
}
