package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.EpochState;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** Gauges for each job that is live. They go when it ends, so a finished job raises no alarm and takes no series. */
final class JobMeters {
    private record Facts(
            Instant committedAt,
            Instant durableAt,
            long interval,
            long bytes,
            int ranks,
            int attached,
            long failures) {}

    private static final class Shown {
        final List<Meter> gauges = new ArrayList<>();
        volatile Facts facts;

        Shown(Facts facts) {
            this.facts = facts;
        }
    }

    private final MeterRegistry meters;
    private final Map<String, Shown> jobs = new HashMap<>();

    JobMeters(MeterRegistry meters) {
        this.meters = meters;
    }

    void update(Job job) {
        Incarnation run = job.liveRun();
        if (run == null) {
            Optional.ofNullable(jobs.remove(job.name)).ifPresent(shown -> shown.gauges.forEach(meters::remove));
            return;
        }
        Facts facts = new Facts(
                job.savedAt(run, EpochState.COMMITTED),
                job.savedAt(run, EpochState.DURABLE),
                job.settings.interval().toMillis(),
                job.newest(EpochState.COMMITTED).map(epoch -> epoch.bytes).orElse(0L),
                run.ranks(),
                run.attached(),
                job.epochs.descendingMap().values().stream()
                        .filter(epoch -> epoch.state.compareTo(EpochState.COMMITTED) >= 0)
                        .takeWhile(epoch -> epoch.state == EpochState.FAILED)
                        .count());
        jobs.computeIfAbsent(job.name, name -> show(name, facts)).facts = facts;
    }

    private Shown show(String job, Facts first) {
        Shown shown = new Shown(first);
        Tags own = Tags.of("job_name", job);
        String unsaved =
                "The work that a failure would cost: the time since the last checkpoint of this level, or since the run began";
        add(shown, "unsaved.seconds", own.and("level", "committed"), unsaved, facts -> age(facts.committedAt));
        add(shown, "unsaved.seconds", own.and("level", "durable"), unsaved, facts -> age(facts.durableAt));
        add(shown, "interval.seconds", own, "Its interval; 0 if it has none", facts -> facts.interval / 1e3);
        add(shown, "checkpoint.bytes", own, "The size of its newest committed checkpoint", facts ->
                (double) facts.bytes);
        add(shown, "ranks", own.and("state", "attached"), "Its ranks", facts -> facts.attached);
        add(shown, "ranks", own.and("state", "absent"), "Its ranks", facts -> facts.ranks - facts.attached);
        add(shown, "failed.epochs", own, "Epochs that have failed since the last that did not", facts ->
                (double) facts.failures);
        return shown;
    }

    private void add(Shown shown, String name, Tags tags, String help, ToDoubleFunction<Facts> value) {
        shown.gauges.add(Gauge.builder("belay.job." + name, () -> value.applyAsDouble(shown.facts))
                .description(help)
                .tags(tags)
                .register(meters));
    }

    private static double age(Instant since) {
        return Duration.between(since, Instant.now()).toMillis() / 1e3;
    }
}
