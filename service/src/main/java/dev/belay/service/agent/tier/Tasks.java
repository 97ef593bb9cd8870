package dev.belay.service.agent.tier;

import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.Tier;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One job's replications and flushes on this node, each on a thread of its own. */
public final class Tasks {
    /** Abandoned tasks count until they end, which on a frozen store they may never do. */
    private static final int MAX_THREADS = 64;

    private static final Logger LOG = LoggerFactory.getLogger(Tasks.class);

    private final JobMemory memory;
    private final Runnable onChange;
    private final Map<Long, Thread> running = new HashMap<>();
    private final Map<Long, JobReport.Done> done = new TreeMap<>();

    private Set<Long> wanted = Set.of();

    public Tasks(JobMemory memory, Runnable onChange) {
        this.memory = memory;
        this.onChange = onChange;
    }

    public synchronized void apply(List<Task> tasks, long term) {
        wanted = tasks.stream().map(Task::id).collect(Collectors.toSet());
        done.keySet().retainAll(wanted);
        running.forEach((id, thread) -> {
            if (!wanted.contains(id)) {
                thread.interrupt();
            }
        });
        for (Task task : tasks) {
            if (running.containsKey(task.id()) || done.containsKey(task.id())) {
                continue;
            }
            if (running.size() < MAX_THREADS) {
                Thread.Builder thread =
                        Thread.ofPlatform().name("belay-to-" + task.to()).daemon();
                running.put(task.id(), thread.start(() -> perform(task, term)));
            } else {
                done.put(task.id(), new JobReport.Done(task.id(), null, MAX_THREADS + " earlier copies still hang"));
            }
        }
    }

    public synchronized List<JobReport.Done> report() {
        return List.copyOf(done.values());
    }

    public synchronized boolean isIdle() {
        return running.isEmpty() && done.isEmpty();
    }

    private void perform(Task task, long term) {
        Stored stored = null;
        String failure = null;
        try {
            memory.tiers().pool().gate().await();
            if (task.to() == Tier.STORE) {
                stored = new Flush(memory, task, term).run();
            } else {
                new Replication(memory, task).run();
            }
        } catch (IOException | InterruptedException e) {
            failure = Objects.requireNonNullElse(e.getMessage(), "abandoned");
        } catch (RuntimeException e) {
            LOG.error("Job {}: copying to {} failed", memory.job(), task.to(), e);
            failure = e.toString();
        }
        synchronized (this) {
            running.remove(task.id());
            if (wanted.contains(task.id())) {
                done.put(task.id(), new JobReport.Done(task.id(), stored, failure));
            }
        }
        onChange.run();
    }
}
