package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.text.Units;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "checkpoint", description = "Checkpoint a running job, and wait until that is safe.")
final class CheckpointCommand extends ApiCommand {
    @Parameters(paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String job = "";

    @Option(names = "--stop", description = "Then make the ranks exit. If the checkpoint fails, they run on.")
    private boolean stop;

    @Option(
            names = "--wait",
            paramLabel = "LEVEL",
            description = "committed (survives the loss of a node) or durable (in the store; the default).")
    private Level level = Level.DURABLE;

    @Option(names = "--key", paramLabel = "KEY", description = "Requests with the same key get the same epoch.")
    private @Nullable String key;

    @Mixin
    private WaitOptions wait = new WaitOptions();

    @Override
    void run(Api api) throws InterruptedException {
        if (key != null && !key.matches("\\p{Graph}+")) {
            throw new Failure(Exit.USAGE, "A key is made of printable ASCII characters, with no spaces.");
        }
        Epoch epoch = api.checkpoint(job, stop ? level : null, key);
        String outcome = "Epoch " + epoch.epoch() + " of " + job + " is " + epoch.state() + ".";
        if (!wait.noWait) {
            try (var waiting = new Waiting(wait.timeout)) {
                epoch = awaitLevel(api, epoch, waiting);
                outcome = "Epoch %d of %s is %s after %s: step %d, %s."
                        .formatted(
                                epoch.epoch(),
                                job,
                                epoch.state(),
                                waiting.elapsed(),
                                epoch.step(),
                                Units.size(epoch.bytes()));
                if (stop) {
                    awaitStop(api, epoch, waiting);
                    outcome += " The job has stopped.";
                }
            }
        }
        if (json) {
            printJson(api.document("jobs", job, "checkpoints", epoch.epoch()));
        } else {
            System.out.println(outcome);
        }
    }

    private Epoch awaitLevel(Api api, Epoch started, Waiting waiting) {
        Epoch epoch = started;
        while (true) {
            epoch = api.await(epoch, level, Waiting.TICK);
            if (epoch.reached(level)) {
                return epoch;
            }
            if (epoch.state().equals("dropped")) {
                epoch = successor(api, epoch);
            } else if (epoch.settled(level)) {
                throw new Failure(Exit.FAILED, "Epoch " + epoch.epoch() + " failed: " + Describe.cause(epoch.cause()));
            }
            checkStopStands(epoch);
            waiting.still("epoch " + epoch.epoch() + ": " + progress(epoch));
        }
    }

    /** Behind a slow store an epoch gives way to a newer one, which saves all the progress that it would have. */
    private Epoch successor(Api api, Epoch dropped) {
        return api.epochs(job).stream()
                .filter(newer -> !stop && newer.epoch() > dropped.epoch())
                .filter(newer -> newer.incarnation() == dropped.incarnation() && newer.reached(Level.COMMITTED))
                .findFirst()
                .orElseThrow(() -> new Failure(
                        Exit.FAILED, "Epoch " + dropped.epoch() + " was dropped: " + Describe.cause(dropped.cause())));
    }

    private void awaitStop(Api api, Epoch epoch, Waiting waiting) throws InterruptedException {
        for (Job now = api.job(job); now.live() && now.incarnation() == epoch.incarnation(); now = api.job(job)) {
            checkStopStands(api.epoch(job, epoch.epoch()));
            waiting.still("epoch " + epoch.epoch() + ": waiting for the ranks to exit");
            Thread.sleep(Waiting.TICK);
        }
    }

    private void checkStopStands(Epoch epoch) {
        if (stop && epoch.cause() != null) {
            throw new Failure(Exit.FAILED, "Job " + job + " was not stopped: " + epoch.cause());
        }
    }

    private static String progress(Epoch epoch) {
        return switch (epoch.state()) {
            case "capturing" -> epoch.captured() + " of " + epoch.ranks() + " ranks have captured";
            case "replicating" -> "replicating " + Units.size(epoch.bytes());
            case "committed" -> "committed; writing to the store";
            default -> epoch.state();
        };
    }
}
