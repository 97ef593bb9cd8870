package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Job;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "restart",
        description = {
            "Roll a job back to a checkpoint.",
            "Living ranks roll back in place. For a job that is not running, this sets where its next launch resumes."
        })
final class RestartCommand extends ApiCommand {
    @Parameters(paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String name = "";

    @Option(names = "--epoch", paramLabel = "N", description = "The epoch to go back to (default: the newest).")
    private @Nullable Long epoch;

    @Mixin
    private WaitOptions wait = new WaitOptions();

    @Override
    void run(Api api) throws InterruptedException {
        long before = api.job(name).incarnation();
        Job job = api.restart(name, epoch);
        String target = epoch == null ? "its newest checkpoint" : "epoch " + epoch;
        String outcome;
        if (!job.live()) {
            outcome = "Job " + name + " is not running. Its next launch resumes from " + target + ".";
        } else if (wait.noWait) {
            outcome = "Job " + name + " is rolling back to " + target + ".";
        } else {
            Job.Restore restore = awaitRollback(api, before).restore();
            if (restore == null) {
                outcome = "Job " + name + " has started over.";
            } else {
                restore.skipped().forEach(why -> System.err.println("Passed over: " + why));
                outcome = "Job " + name + " rolled back to " + Describe.restore(restore) + ".";
            }
        }
        if (json) {
            printJson(api.document("jobs", name));
        } else {
            System.out.println(outcome);
        }
    }

    private Job awaitRollback(Api api, long before) throws InterruptedException {
        try (var waiting = new Waiting(wait.timeout)) {
            while (true) {
                Job job = api.job(name);
                boolean begun = job.incarnation() > before;
                if (begun && (job.running() || job.state().equals("finished"))) {
                    return job;
                }
                if (!job.live()) {
                    throw new Failure(
                            Exit.FAILED,
                            "Job " + name + " is " + job.state() + " and did not roll back: "
                                    + Describe.cause(job.cause()));
                }
                waiting.still(begun ? "restoring" : "waiting for the ranks to reach a safe point");
                Thread.sleep(Waiting.TICK);
            }
        }
    }
}
