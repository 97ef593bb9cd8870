package dev.belay.service.agent.tier;

import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Task;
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

/** One job's replications, flushes and audits on this node, each on a thread of its own. */
public final class Tasks {
    /** Abandoned tasks count until they end, which on a frozen store they may never do. */
    private static final int MAX_THREADS_PER_KIND = 32;

    private static final Logger LOG = LoggerFactory.getLogger(Tasks.class);

    private record Running(Task.Kind kind, Thread thread) {}

    private final JobMemory memory;
    private final Runnable onChange;
    private final Map<Long, Running> running = new HashMap<>();
    private final Map<Long, JobReport.Done> done = new TreeMap<>();
    private Set<Long> wanted = Set.of();

    public Tasks(JobMemory memory, Runnable onChange) {
        this.memory = memory;
        this.onChange = onChange;
    }

    public synchronized void apply(List<Task> tasks, long term) {
        wanted = tasks.stream().map(Task::id).collect(Collectors.toSet());
        done.keySet().retainAll(wanted);
        running.forEach((id, task) -> {
            if (!wanted.contains(id)) {
                task.thread.interrupt();
            }
        });
        for (Task task : tasks) {
            if (running.containsKey(task.id()) || done.containsKey(task.id())) {
                continue;
            }
            if (running.values().stream()
                            .filter(other -> other.kind == task.kind())
                            .count()
                    < MAX_THREADS_PER_KIND) {
                Thread.Builder thread = Thread.ofPlatform().name("belay-task").daemon();
                running.put(task.id(), new Running(task.kind(), thread.start(() -> perform(task, term))));
            } else {
                done.put(
                        task.id(),
                        new JobReport.Done(task.id(), null, null, MAX_THREADS_PER_KIND + " earlier ones still hang"));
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
        Audit audit = new Audit(memory, task);
        Stored stored = null;
        String failure = null;
        boolean lost = false;
        try {
            memory.tiers().pool().gate().await();
            switch (task.kind()) {
                case REPLICATE -> new Replication(memory, task).run();
                case FLUSH -> stored = new Flush(memory, task, term).run();
                case AUDIT_MEMORY -> audit.ofMemory();
                case AUDIT_STORE -> stored = audit.ofStore(term);
            }
        } catch (UnreadableException e) {
            failure = e.getMessage();
            lost = e.why() == UnreadableException.Why.DAMAGED;
        } catch (IOException e) {
            boolean ofStore = task.kind() == Task.Kind.FLUSH || task.kind() == Task.Kind.AUDIT_STORE;
            failure = ofStore
                    ? memory.tiers().store().explain(e)
                    : Objects.requireNonNullElse(e.getMessage(), e.toString());
        } catch (InterruptedException e) {
            failure = "abandoned";
        } catch (RuntimeException e) {
            LOG.error("Job {}: a task to {} failed", memory.job(), task.kind(), e);
            failure = e.toString();
        }
        boolean audited = task.kind() == Task.Kind.AUDIT_MEMORY || task.kind() == Task.Kind.AUDIT_STORE;
        synchronized (this) {
            running.remove(task.id());
            if (wanted.contains(task.id())) {
                done.put(
                        task.id(),
                        new JobReport.Done(task.id(), stored, audited ? audit.findings(lost) : null, failure));
            }
        }
        onChange.run();
    }
}
