package dev.belay.service.coordinator.jobs;

import dev.belay.service.checkpoint.Json;
import dev.belay.service.config.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Profile;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;
import org.springframework.transaction.support.TransactionTemplate;

/** Jobs in the catalog. A turn's changes are written in one transaction, before anyone hears of them. */
@Component
@Profile(Role.COORDINATOR)
class JobRepository {
    /** What the catalog has of a job. */
    private static final class Saved {
        Job.@Nullable Row job;
        Incarnation.@Nullable Row run;
        Set<Long> epochs = Set.of();
    }

    private final JdbcClient jdbc;
    private final TransactionTemplate transactions;
    private final Map<String, Saved> saved = new HashMap<>();

    JobRepository(JdbcClient jdbc, TransactionTemplate transactions) {
        this.jdbc = jdbc;
        this.transactions = transactions;
    }

    List<Job> loadAll() {
        Map<String, Job> jobs = new TreeMap<>();
        each("SELECT name, detail FROM jobs", Job.Row.class, (name, job) -> jobs.put(name, new Job(name, job, true)));
        each(
                "SELECT job, detail FROM incarnations",
                Incarnation.Row.class,
                (name, run) -> Objects.requireNonNull(jobs.get(name)).run = new Incarnation(run));
        each(
                "SELECT job, detail FROM epochs",
                Epoch.Row.class,
                (name, epoch) -> Objects.requireNonNull(jobs.get(name)).add(new Epoch(epoch)));
        jobs.values().forEach(job -> remember(job, job.run == null ? null : job.run.row()));
        return List.copyOf(jobs.values());
    }

    void save(Job job) {
        if (!job.exists) {
            if (saved.containsKey(job.name)) {
                jdbc.sql("DELETE FROM jobs WHERE name = ?").param(job.name).update();
                saved.remove(job.name);
            }
            return;
        }
        Saved before = saved.getOrDefault(job.name, new Saved());
        Incarnation.Row run = job.run == null ? null : job.run.row();
        List<Runnable> writes = new ArrayList<>();
        if (!job.row().equals(before.job)) {
            writes.add(write(
                    "INSERT INTO jobs (name, detail) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET detail = excluded.detail",
                    job.name,
                    json(job.row())));
        }
        if (run != null && !run.equals(before.run)) {
            writes.add(write(
                    "INSERT INTO incarnations (job, detail) VALUES (?, ?) ON CONFLICT (job) DO UPDATE SET detail = excluded.detail",
                    job.name,
                    json(run)));
        }
        for (Epoch epoch : job.epochs(epoch -> epoch.unsaved)) {
            writes.add(write(
                    "INSERT INTO epochs (job, epoch, detail) VALUES (?, ?, ?) ON CONFLICT (job, epoch) DO UPDATE SET detail = excluded.detail",
                    job.name,
                    epoch.number,
                    json(epoch.row())));
        }
        before.epochs.stream()
                .filter(number -> !job.epochs.containsKey(number))
                .forEach(number ->
                        writes.add(write("DELETE FROM epochs WHERE job = ? AND epoch = ?", job.name, number)));
        if (!writes.isEmpty()) {
            transactions.executeWithoutResult(_ -> writes.forEach(Runnable::run));
            remember(job, run);
        }
    }

    private void remember(Job job, Incarnation.@Nullable Row run) {
        Saved now = saved.computeIfAbsent(job.name, _ -> new Saved());
        now.job = job.row();
        now.run = run;
        now.epochs = Set.copyOf(job.epochs.keySet());
        job.epochs.values().forEach(epoch -> epoch.unsaved = false);
    }

    private Runnable write(String sql, Object... parameters) {
        return () -> jdbc.sql(sql).params(parameters).update();
    }

    private <T> void each(String sql, Class<T> type, BiConsumer<String, T> action) {
        jdbc.sql(sql).query(row -> {
            action.accept(row.getString(1), Json.MAPPER.readValue(row.getString(2), type));
        });
    }

    private static String json(Object value) {
        return Json.MAPPER.writeValueAsString(value);
    }
}
