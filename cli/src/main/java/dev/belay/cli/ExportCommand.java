package dev.belay.cli;

import dev.belay.cli.files.ExportStream;
import dev.belay.cli.files.Target;
import dev.belay.cli.local.Distribution;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Unmatched;

/** The store's reader is part of the service, so it runs as a child, and sends the objects through a pipe. */
@Command(
        name = "export",
        description = {
            "Write a durable checkpoint as files, from the store alone, with no server running.",
            "It also takes a server's settings, as --belay.NAME=VALUE."
        })
final class ExportCommand extends Extraction {
    @Option(
            names = "--store",
            paramLabel = "DIR|s3://...",
            description = "The store (default: that of `belay server`).")
    private @Nullable String store;

    @Unmatched
    private List<String> settings = new ArrayList<>();

    @Override
    Exit run() throws IOException, InterruptedException {
        if (to.equals(STANDARD_OUTPUT)) {
            throw new Failure(Exit.USAGE, "export writes to a folder, and not to standard output.");
        }
        Process reader = new ProcessBuilder(command())
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        Runtime.getRuntime().addShutdownHook(new Thread(reader::destroy));
        try {
            var stream = new ExportStream(reader.getInputStream());
            ExportStream.Head head = stream.head();
            try (Target target = target(head.ranks())) {
                stream.copyTo(target);
                // A stream that stops between two objects looks whole. Only the exit code says that it is.
                if (reader.waitFor() == 0) {
                    publish(target, head.epoch(), head.step());
                    return Exit.OK;
                }
            }
        } catch (EOFException _) {
            // The exit code says why.
        }
        // With these codes, the reader has said what went wrong.
        int code = reader.waitFor();
        return List.of(Exit.FAILED, Exit.USAGE, Exit.NOT_FOUND).stream()
                .filter(exit -> exit.code == code)
                .findAny()
                .orElseThrow(() -> new Failure(
                        Exit.FAILED,
                        "The store's reader stopped short, with exit code " + code + ". Nothing was written."));
    }

    private List<String> command() {
        var command = new ArrayList<>(List.of(Distribution.current().launcher().toString(), "server", "--export", job));
        if (epoch != null) {
            command.add("--export-epoch=" + epoch);
        }
        if (rank != null) {
            command.add("--export-rank=" + rank);
        }
        if (store != null) {
            command.add("--store=" + store);
        }
        for (String setting : settings) {
            if (!setting.matches("(?s)--belay\\.[^=]+=.*")) {
                throw new Failure(
                        Exit.USAGE, "'" + setting + "' is neither an option of export nor --belay.NAME=VALUE.");
            }
            command.add(setting);
        }
        return command;
    }
}
