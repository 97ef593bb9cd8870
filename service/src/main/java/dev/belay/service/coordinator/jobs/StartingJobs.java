package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.config.StartFailure;
import dev.belay.service.store.JobShelf;
import dev.belay.service.store.Store;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The jobs that a coordinator starts with: those in its catalog, and those that only the store knows of. */
record StartingJobs(JobRepository repository, Store store, Lifecycle lifecycle) {
    private static final Logger LOG = LoggerFactory.getLogger(StartingJobs.class);

    List<Job> load() {
        Map<String, Job> jobs = new TreeMap<>();
        for (Job job : repository.loadAll()) {
            jobs.put(job.name, job);
            resume(job);
        }
        try {
            for (String name : JobShelf.jobs(store)) {
                if (!jobs.containsKey(name) && JobNames.isValid(name)) {
                    discover(name).ifPresent(job -> jobs.put(name, job));
                }
            }
        } catch (IOException e) {
            throw new StartFailure("cannot read the checkpoints in " + store.explain(e), e);
        }
        return List.copyOf(jobs.values());
    }

    /** One job that cannot be read must not keep the others from running. Its own ranks are told when they attach. */
    private Optional<Job> discover(String name) {
        Job job = new Job(name, Job.Row.NEW, false);
        try {
            new ShelfFacts(lifecycle).learn(job, new JobShelf(store, name).read());
        } catch (IOException e) {
            LOG.warn("Job {}: cannot read its checkpoints: {}", name, store.explain(e));
            return Optional.empty();
        }
        return Optional.of(job);
    }

    /** Barriers do not outlive a coordinator. Epochs that the ranks began do, as their reports say it all again. */
    private void resume(Job job) {
        for (Epoch epoch : job.epochs(epoch -> epoch.state.isOpen() && !epoch.cut.byRanks())) {
            lifecycle.fail(job, epoch, "the coordinator restarted");
        }
        Incarnation live = job.liveRun();
        if (live == null) {
            return;
        }
        for (Epoch epoch : job.epochs(
                epoch -> epoch.isCheckpoint() && epoch.stopAt != null && epoch.cut.incarnation() == live.id())) {
            epoch.stopCalledOff = Objects.requireNonNullElse(
                    epoch.stopCalledOff, "the stop was called off, and the job runs on: the coordinator restarted");
        }
        if (!live.started
                && live.restored == null
                && !live.identity.fresh()
                && Objects.equals(live.parent, Incarnation.NO_PARENT)) {
            // Its restore may have been impossible, which the catalog does not keep; picking again finds that out anew.
            live.parent = null;
        }
    }
}
