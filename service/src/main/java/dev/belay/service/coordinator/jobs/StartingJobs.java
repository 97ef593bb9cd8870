package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.JobNames;
import dev.belay.service.config.StartFailure;
import dev.belay.service.store.DirectoryStore;
import dev.belay.service.store.JobShelf;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The jobs that a coordinator starts with: those in its catalog, and those that only the store knows of. */
record StartingJobs(JobRepository repository, DirectoryStore store, Lifecycle lifecycle, Shelves shelves) {
    List<Job> load() {
        Map<String, Job> jobs = new TreeMap<>();
        for (Job job : repository.loadAll()) {
            jobs.put(job.name, job);
            resume(job);
        }
        try {
            for (String name : JobShelf.jobs(store)) {
                if (!jobs.containsKey(name) && JobNames.isValid(name)) {
                    Job job = new Job(name, Job.Row.NEW, false);
                    shelves.learn(job, new JobShelf(store, name).read());
                    // Its settings went with the catalog, and the default must not cost it checkpoints.
                    int keep = Math.clamp(job.epochs.size(), job.settings.keep(), Settings.MAX_KEEP);
                    job.settings =
                            new Settings(job.settings.mode(), job.settings.interval(), job.settings.timeout(), keep);
                    jobs.put(name, job);
                }
            }
        } catch (IOException e) {
            throw new StartFailure("cannot read the checkpoints in " + store.explain(e), e);
        }
        return List.copyOf(jobs.values());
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
