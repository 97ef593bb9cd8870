package dev.belay.service.coordinator.jobs;

import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.web.Problems;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.web.ErrorResponseException;

/** The rule that does, once each, what a job's own ranks ask for. */
final class Errands {
    private static final Logger LOG = LoggerFactory.getLogger(Errands.class);

    private Errands() {}

    static void apply(Turn turn) {
        Job job = turn.job;
        Map<Long, Errand.Answer> before = Map.copyOf(job.answers);
        job.answers.clear();
        for (JobReport report : job.reports.values()) {
            for (Errand errand : report.errands()) {
                Errand.Answer given = before.get(errand.id());
                job.answers.put(errand.id(), given != null ? given : answer(job, report, errand));
            }
        }
    }

    private static Errand.Answer answer(Job job, JobReport report, Errand errand) {
        Incarnation run = job.liveRun();
        if (run == null || report.ranks().stream().noneMatch(run::isSeated)) {
            return new Errand.Answer(List.of(), "this run of job " + job.name + " is over");
        }
        try {
            switch (errand.kind()) {
                case HISTORY -> {
                    return new Errand.Answer(history(job, run), null);
                }
                case DELETE -> Amendments.delete(job, errand.epoch());
                case ABANDON -> Amendments.abandon(job, errand.epoch());
                case CONFIGURE ->
                    job.settings = change(errand.setting(), errand.value()).applyTo(job.settings);
            }
        } catch (ErrorResponseException e) {
            return new Errand.Answer(List.of(), e.getBody().getDetail());
        }
        LOG.info(
                "Job {}: a rank has asked to {} {}",
                job.name,
                errand.kind().name().toLowerCase(Locale.ROOT),
                errand.kind() == Errand.Kind.CONFIGURE
                        ? errand.setting() + " " + errand.value()
                        : "epoch " + errand.epoch());
        return new Errand.Answer(List.of(), null);
    }

    private static List<Errand.Saved> history(Job job, Incarnation run) {
        Epoch parent = run.started || run.parent == null ? null : job.epochs.get(run.parent);
        return (parent != null && parent.isCheckpoint() ? job.ancestry(parent) : job.lineageEpochs())
                .stream()
                        .filter(Epoch::isUsable)
                        .map(epoch -> new Errand.Saved(
                                epoch.number, epoch.checkpoint().label().step(), epoch.identity.ranks()))
                        .toList();
    }

    private static JobController.JobRequest change(String setting, String value) {
        return switch (setting) {
            case "interval" -> new JobController.JobRequest(null, null, value, null, null, null);
            case "timeout" -> new JobController.JobRequest(null, null, null, value, null, null);
            case "keep" -> new JobController.JobRequest(null, null, null, null, number(setting, value), null);
            case "replicas" -> new JobController.JobRequest(null, null, null, null, null, number(setting, value));
            default -> throw Problems.badField(setting, "is none of interval, timeout, keep and replicas");
        };
    }

    private static int number(String setting, String value) {
        if (!value.matches("[0-9]{1,9}")) {
            throw Problems.badField(setting, "must be a whole number");
        }
        return Integer.parseInt(value);
    }
}
