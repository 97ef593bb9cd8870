package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Migration;
import dev.belay.cli.text.Units;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "migrate", description = "Move a node's ranks to spares, which `belay run --spare` has started.")
final class MigrateCommand extends ApiCommand {
    @Parameters(paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String job = "";

    @Option(names = "--from", required = true, paramLabel = "NODE", description = "The node whose ranks move.")
    private String from = "";

    @Option(names = "--to", paramLabel = "NODE", description = "The node whose spares take them (default: any).")
    private @Nullable String to;

    @Mixin
    private WaitOptions wait = new WaitOptions();

    @Override
    void run(Api api) {
        Migration migration = api.migrate(job, from, to);
        try (var waiting = new Waiting(wait.timeout)) {
            while (!wait.noWait && !migration.over()) {
                waiting.still(migration.state());
                migration = api.await(migration, Waiting.TICK);
            }
        }
        if (migration.cause() != null) {
            throw new Failure(Exit.FAILED, "The ranks stay on node " + from + ": " + migration.cause() + ".");
        } else if (json) {
            printJson(api.document("jobs", job, "migrations", migration.migration()));
        } else if (migration.done()) {
            long waited = migration.millis().getOrDefault("capturing", 0L)
                    + migration.millis().getOrDefault("restoring", 0L);
            migration.to().forEach((rank, node) -> System.out.println("Rank " + rank + " is on node " + node + "."));
            System.out.println("The move from node " + from + " held them for " + Units.millis(waited) + ".");
        } else {
            System.out.println("The ranks of " + job + " on node " + from + " are about to move.");
        }
    }
}
