package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.text.Table;
import dev.belay.cli.text.Units;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "ls", description = "List a job's checkpoints, newest first.")
final class LsCommand extends ApiCommand {
    @Parameters(paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String job = "";

    @Override
    void run(Api api) {
        if (json) {
            printJson(api.document("jobs", job, "checkpoints"));
            return;
        }
        List<Epoch> epochs = api.epochs(job);
        var table = new Table(
                "EPOCH",
                "STATE",
                "STEP",
                "SIZE",
                "IN MEMORY",
                "TRIGGER",
                "STARTED",
                "CAPTURE",
                "REPLICATE",
                "FLUSH",
                "NOTE");
        for (Epoch epoch : epochs) {
            table.add(
                    epoch.epoch(),
                    epoch.state(),
                    epoch.step(),
                    Units.size(epoch.bytes()),
                    epoch.copies() == 0 ? null : epoch.copies() + "x",
                    epoch.trigger(),
                    epoch.startedAt() == null ? null : Units.ago(epoch.startedAt()),
                    phase(epoch, "capturing"),
                    phase(epoch, "replicating"),
                    phase(epoch, "flushing"),
                    note(epoch));
        }
        System.out.println(epochs.isEmpty() ? "Job " + job + " has no checkpoints." : table);
    }

    private static String note(Epoch epoch) {
        return Stream.of(
                        epoch.pinned() ? "pinned" : "",
                        epoch.damaged() ? "damaged" : "",
                        Objects.requireNonNullElse(epoch.cause(), epoch.abandoned() ? "abandoned by a restart" : ""))
                .filter(part -> !part.isEmpty())
                .collect(Collectors.joining("; "));
    }

    private static @Nullable String phase(Epoch epoch, String phase) {
        Long millis = epoch.millis().get(phase);
        return millis == null ? null : Units.millis(millis);
    }
}
