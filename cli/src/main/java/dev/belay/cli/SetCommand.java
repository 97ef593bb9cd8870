package dev.belay.cli;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.ApiException;
import dev.belay.cli.api.Job;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "set", description = "Change a job's settings, and create it if need be.")
final class SetCommand extends ApiCommand {
    @Parameters(paramLabel = "JOB", converter = JobName.class, description = "The job's name.")
    private String name = "";

    @Option(names = "--keep", paramLabel = "N", description = "How many durable epochs to keep, besides pinned ones.")
    private @Nullable Integer keep;

    @Option(names = "--replicas", paramLabel = "N", description = "How many other nodes hold a copy in memory, 0 to 7.")
    private @Nullable Integer replicas;

    @Option(names = "--interval", paramLabel = "TIME", description = "The time between epochs; 0s for never.")
    private @Nullable String interval;

    @Option(names = "--timeout", paramLabel = "TIME", description = "The deadline of each phase, and of a restore.")
    private @Nullable String timeout;

    @Option(names = "--mode", paramLabel = "MODE", description = "lockstep or free.")
    private @Nullable String mode;

    @Override
    void run(Api api) {
        var settings = new HashMap<String, @Nullable Object>();
        settings.put("keep", keep);
        settings.put("replicas", replicas);
        settings.put("interval", interval);
        settings.put("timeout", timeout);
        settings.put("mode", mode);
        settings.values().removeIf(Objects::isNull);
        Job job = apply(api, settings);
        if (json) {
            printJson(api.document("jobs", name));
        } else {
            System.out.println("Job %s: keep %d, replicas %d, interval %s, timeout %s, mode %s."
                    .formatted(
                            name,
                            job.keep(),
                            job.replicas(),
                            Objects.requireNonNullElse(job.interval(), "none"),
                            job.timeout(),
                            job.mode()));
        }
    }

    /** Creating comes first: a job that a rank makes at the same moment is then simply one that exists. */
    private Job apply(Api api, Map<String, @Nullable Object> settings) {
        var named = new HashMap<>(settings);
        named.put("name", name);
        try {
            return api.createJob(named);
        } catch (ApiException e) {
            if (Exit.of(e) != Exit.CONFLICT) {
                throw e;
            }
            return api.updateJob(name, settings);
        }
    }
}
