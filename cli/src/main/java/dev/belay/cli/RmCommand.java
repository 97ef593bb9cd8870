package dev.belay.cli;

import dev.belay.cli.api.Api;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "rm", description = "Delete a checkpoint, or a job with all its checkpoints.")
final class RmCommand extends ApiCommand {
    @Parameters(paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String job = "";

    @Option(names = "--epoch", paramLabel = "N", description = "Delete this epoch, unless it is pinned.")
    private @Nullable Long epoch;

    @Option(
            names = "--all",
            description = "Delete the job, which must not be running, and all its epochs, pinned or not.")
    private boolean all;

    @Override
    void run(Api api) {
        if (all == (epoch != null)) {
            throw new Failure(Exit.USAGE, "Say what to delete: either --epoch N or --all.");
        }
        boolean gone = true;
        if (epoch == null) {
            api.deleteJob(job);
        } else {
            gone = api.deleteEpoch(job, epoch);
        }
        if (json) {
            printJson(Map.of("gone", gone));
        } else {
            String what = epoch == null ? "Job " + job : "Epoch " + epoch + " of " + job;
            System.out.println(what + (gone ? " is deleted." : " will be deleted once it is no longer in use."));
        }
    }
}
