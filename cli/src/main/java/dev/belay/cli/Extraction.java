package dev.belay.cli;

import dev.belay.cli.files.Names;
import dev.belay.cli.files.Target;
import dev.belay.cli.files.Totals;
import dev.belay.cli.text.Units;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A subcommand that writes a checkpoint as files. */
abstract class Extraction implements Callable<Integer> {
    static final String STANDARD_OUTPUT = "-";

    @Parameters(index = "0", paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    String job = "";

    @Option(names = "--to", required = true, paramLabel = "DIR", description = "The folder, which is made if need be.")
    String to = "";

    @Option(names = "--epoch", paramLabel = "N", description = "The epoch (default: the newest).")
    @Nullable
    Long epoch;

    @Option(names = "--rank", paramLabel = "R", description = "One rank (default: all; several go to DIR/rank-N).")
    @Nullable
    Integer rank;

    private final long start = System.nanoTime();

    abstract Exit run() throws Exception;

    @Override
    public final Integer call() throws Exception {
        if ((epoch != null && epoch < 1) || (rank != null && rank < 0)) {
            throw new Failure(Exit.USAGE, "Epochs are numbered from 1, and ranks from 0.");
        }
        if (to.isEmpty()) {
            throw new Failure(Exit.USAGE, "--to cannot be empty.");
        }
        return run().code;
    }

    Target target(int savedRanks) {
        return new Target(Names.absolute(to), rank == null ? savedRanks : 1);
    }

    void publish(Target target, long savedEpoch, long step) {
        Totals totals = target.publish();
        System.out.println("Wrote epoch %d of %s (step %d) to %s in %s: %s."
                .formatted(savedEpoch, job, step, Names.show(to), Units.since(start), totals));
    }
}
