package dev.belay.cli;

import dev.belay.cli.api.Api;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "pin", description = "Keep a checkpoint, however many newer ones come.")
class PinCommand extends ApiCommand {
    @Parameters(index = "0", paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String job = "";

    @Parameters(index = "1", paramLabel = "EPOCH", description = "The epoch's number, as `belay ls` shows it.")
    private long epoch;

    boolean pins() {
        return true;
    }

    @Override
    final void run(Api api) {
        api.pin(job, epoch, pins());
        if (json) {
            printJson(api.document("jobs", job, "checkpoints", epoch));
        } else {
            System.out.println("Epoch " + epoch + " of " + job + " is " + (pins() ? "pinned." : "not pinned."));
        }
    }

    @Command(name = "unpin", description = "Let retention take a pinned checkpoint again.")
    static final class Unpin extends PinCommand {
        @Override
        boolean pins() {
            return false;
        }
    }
}
