package dev.belay.cli.demo;

import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.LocalFailure;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Tells the {@link Failover} story on a throwaway cluster. */
@Command(name = "demo", description = "Kill a node under a running job, and watch the job resume.")
public final class DemoCommand implements Callable<Integer> {
    private static final int PLATE = 2048;

    @Option(names = "--fabric", paramLabel = "FABRIC", description = "sockets (the default), verbs or auto.")
    private String fabric = "sockets";

    @Option(names = "--logs", paramLabel = "DIR", description = "Keep the log of every process here.")
    private @Nullable Path logs;

    @Override
    public Integer call() throws IOException {
        long start = System.nanoTime();
        var options = List.of("--fabric", fabric, "--memory", "256MB", "--belay.lease=3s");
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        try (var cluster = new LocalCluster(temporary, logs, Duration.ofMinutes(2), options)) {
            var outcome = new Failover(cluster, PLATE, _ -> List.of(), line -> say(start, line)).run();
            if (!outcome.identical()) {
                throw new LocalFailure("The resumed run's grid differs from the undisturbed run's.");
            }
            if (outcome.restore().bytes().partner() == 0
                    || outcome.restore().bytes().store() > 0) {
                throw new LocalFailure("The lost node's state should have come from its partner's memory.");
            }
            say(start, "The two final grids are identical, bit for bit.");
        }
        say(start, "Stopped every process and removed their files.");
        return 0;
    }

    private static void say(long start, String line) {
        System.out.printf(Locale.ROOT, "%5.1f s  %s%n", (System.nanoTime() - start) / 1e9, line);
    }
}
