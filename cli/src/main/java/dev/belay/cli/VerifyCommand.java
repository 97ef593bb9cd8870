package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.ApiException;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Verification;
import dev.belay.cli.text.Table;
import dev.belay.cli.text.Units;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "verify", description = "Read every copy of every checkpoint, and repair what can be repaired.")
final class VerifyCommand extends ApiCommand {
    @Parameters(arity = "0..1", paramLabel = "JOB", converter = JobName.class, description = "The job (default: all).")
    private @Nullable String name;

    @Option(names = "--timeout", paramLabel = "TIME", description = "Stop waiting after this (default: 24h).")
    private Duration timeout = Duration.ofDays(1);

    @Override
    void run(Api api) {
        List<String> jobs = name == null ? api.jobs().stream().map(Job::name).toList() : List.of(name);
        var results = new ArrayList<Verification>();
        var documents = Api.JSON.createArrayNode();
        try (var waiting = new Waiting(timeout)) {
            for (String job : jobs) {
                try {
                    results.add(verify(api, job, waiting));
                    if (json) {
                        documents.add(api.document("jobs", job, "verifications", "latest"));
                    }
                } catch (ApiException e) {
                    // A job that was deleted meanwhile has nothing left to check.
                    if (name != null || Exit.of(e) != Exit.NOT_FOUND) {
                        throw e;
                    }
                }
            }
        }
        if (json) {
            printJson(name == null ? documents : documents.get(0));
        } else {
            System.out.println(table(results));
        }
        long bad = results.stream()
                .flatMap(result -> result.epochs().stream())
                .filter(epoch -> !epoch.whole())
                .count();
        if (bad > 0) {
            throw new Failure(
                    Exit.FAILED,
                    (bad == 1 ? "1 epoch is" : bad + " epochs are")
                            + " damaged beyond repair, or could not be checked.");
        }
    }

    private static Verification verify(Api api, String job, Waiting waiting) {
        Verification now = api.verify(job);
        while (!now.done()) {
            now = api.awaitVerification(job, Waiting.TICK);
            long pending = now.epochs().stream()
                    .filter(epoch -> epoch.verdict().equals("pending"))
                    .count();
            if (!now.done()) {
                waiting.still(job + ": " + pending + " of " + now.epochs().size() + " epochs to go");
            }
        }
        return now;
    }

    private static String table(List<Verification> results) {
        var table = new Table("JOB", "EPOCH", "VERDICT", "READ", "BAD IN MEMORY", "BAD IN STORE", "NOTE");
        for (Verification result : results) {
            for (Verification.Checked epoch : result.epochs()) {
                table.add(
                        result.job(),
                        epoch.epoch(),
                        epoch.verdict(),
                        Units.size(epoch.bytes()),
                        epoch.damaged().memory(),
                        epoch.damaged().store(),
                        Objects.requireNonNullElse(epoch.cause(), ""));
            }
        }
        return results.stream().allMatch(result -> result.epochs().isEmpty())
                ? "There are no checkpoints to verify."
                : table.toString();
    }
}
