package dev.belay.service.coordinator.jobs;

import dev.belay.dataplane.pool.Share;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.coordinator.Tenure;
import dev.belay.service.coordinator.nodes.Nodes;
import dev.belay.service.coordinator.tokens.TokenRegistry;
import dev.belay.service.store.Store;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;

/** All jobs, and the giving of turns to them. Belongs to the loop. */
@Component
@Profile(Role.COORDINATOR)
final class Jobs implements Nodes.Listener {
    private static final int MAX_JOBS = 10_000;
    private static final int MAX_JOBS_OF_TENANT = 1000;
    private static final Duration TURN_RETRY = Duration.ofSeconds(1);
    private static final Duration REST_PER_NODE = Duration.ofNanos(30_000);
    private static final Duration LONGEST_REST = Duration.ofMillis(100);
    private static final Logger LOG = LoggerFactory.getLogger(Jobs.class);

    /** A job with what the turns keep about it. */
    private static final class Entry {
        final Job job;
        final List<BooleanSupplier> watchers = new ArrayList<>();
        Set<String> orderedNodes = Set.of();

        @Nullable
        Future<?> timer;

        Entry(Job job) {
            this.job = job;
        }
    }

    final Lifecycle lifecycle;
    final Requesting requesting;
    final Migrating migrating;
    private final TokenRegistry tokens;
    private final JobMeters gauges;

    private final Loop loop;
    private final Nodes nodes;
    private final JobRepository repository;
    private final Shelves shelves;
    private final Retaining retaining;
    private final List<Consumer<Turn>> rules = new ArrayList<>();
    private final NavigableMap<String, Entry> entries = new TreeMap<>();
    private final Map<String, List<String>> jobsByNode = new HashMap<>();
    private final Set<String> due = new LinkedHashSet<>();
    private final Set<String> closing = new HashSet<>();
    private boolean scheduled;
    private long restUntil = System.nanoTime();

    Jobs(
            Loop loop,
            Nodes nodes,
            JobRepository repository,
            Tenure tenure,
            Store store,
            TokenRegistry tokens,
            BelayProperties properties,
            MeterRegistry meters) {
        this.loop = loop;
        this.nodes = nodes;
        this.repository = repository;
        this.lifecycle = new Lifecycle(nodes, meters);
        this.shelves = new Shelves(loop, store, tenure.term(), new ShelfFacts(lifecycle), job -> wake(job.name));
        this.tokens = tokens;
        this.gauges = new JobMeters(meters);
        this.migrating = new Migrating(nodes, lifecycle);
        this.requesting = new Requesting(nodes, lifecycle, migrating);
        this.retaining = new Retaining(nodes, lifecycle, properties.linger());
        Barriers barriers = new Barriers(nodes, lifecycle, properties.pauseTimeout());
        if (tenure.recovering()) {
            rules.add(new Recovery(tokens, properties.lease())::apply);
        }
        rules.addAll(List.of(
                new Seating(nodes, lifecycle, tokens, this::overLimit, properties.lease())::apply,
                new Restoring(lifecycle, store)::apply,
                new Capturing(nodes, lifecycle, barriers)::apply,
                new Protecting(nodes, lifecycle, shelves, retaining)::apply,
                requesting::apply,
                migrating::apply,
                barriers::apply,
                Errands::apply,
                new Viewing(tokens)::apply,
                new Auditing(nodes, shelves)::apply,
                retaining::apply));
        List<Job> loaded = new StartingJobs(repository, store, lifecycle).load();
        loop.execute(() -> {
            loaded.forEach(job -> entries.put(job.name, new Entry(job)));
            nodes.subscribe(this);
            clusterChanged();
        });
    }

    Optional<Job> find(String name) {
        return Optional.ofNullable(entries.get(name)).map(entry -> entry.job).filter(job -> job.exists);
    }

    Stream<Job> all() {
        return after("");
    }

    Stream<Job> after(String name) {
        return entries.tailMap(name, false).values().stream()
                .map(entry -> entry.job)
                .filter(job -> job.exists);
    }

    /** Why there cannot be a new job of this name; empty if there can. */
    Optional<String> overLimit(String name) {
        if (all().count() >= MAX_JOBS) {
            return Optional.of("there are " + MAX_JOBS + " jobs already: delete some");
        }
        return tokens.shareOf(name)
                .map(Share::owner)
                .filter(prefix ->
                        all().filter(job -> job.name.startsWith(prefix)).count() >= MAX_JOBS_OF_TENANT)
                .map(prefix -> "tenant " + prefix + " has " + MAX_JOBS_OF_TENANT + " jobs already: delete some");
    }

    /** The job of this name, which need not {@link Job#exists exist}. */
    Job named(String name) {
        return entry(name).job;
    }

    /** Writes a caller's change to the catalog, and has the job take a turn. */
    void commit(Job job) {
        wake(job.name);
        repository.save(job);
    }

    /** Runs the watcher after each turn of the job, until it returns true. */
    void watch(Job job, BooleanSupplier watcher) {
        entry(job.name).watchers.add(watcher);
        wake(job.name);
    }

    @Override
    public void reported(String node, List<JobReport> reports) {
        for (String name : jobsByNode.getOrDefault(node, List.of())) {
            named(name).reports.remove(node);
            wake(name);
        }
        jobsByNode.compute(
                node,
                (_, _) -> reports.isEmpty()
                        ? null
                        : reports.stream().map(JobReport::job).toList());
        for (JobReport report : reports) {
            named(report.job()).reports.put(node, report);
            wake(report.job());
        }
        // A node that had nothing to report may still have answered a probe.
        closing.forEach(this::wake);
    }

    @Override
    public void clusterChanged() {
        due.addAll(entries.keySet());
        schedule();
    }

    private Entry entry(String name) {
        return entries.computeIfAbsent(name, _ -> new Entry(new Job(name, Job.Row.NEW, false)));
    }

    private void wake(String name) {
        due.add(name);
        schedule();
    }

    /**
     * Behind whatever the loop has queued, so that a burst of reports makes one turn. A turn costs as much as its job has
     * ranks, so that of a wide job is followed by a rest, in which more reports gather.
     */
    private void schedule() {
        if (!scheduled) {
            scheduled = true;
            var _ = loop.after(restUntil - System.nanoTime(), this::giveTurns);
        }
    }

    private void giveTurns() {
        scheduled = false;
        List<Entry> now =
                due.stream().map(entries::get).filter(Objects::nonNull).toList();
        due.clear();
        for (Entry entry : now) {
            try {
                if (nodes.isSettled()) {
                    takeTurn(entry);
                }
                entry.watchers.removeIf(BooleanSupplier::getAsBoolean);
            } catch (RuntimeException e) {
                LOG.error("Job {} cannot move on; trying again", entry.job.name, e);
                setTimer(entry, OptionalLong.of(TURN_RETRY.toNanos()));
            }
        }
        nodes.post();
        int reporters =
                now.stream().mapToInt(entry -> entry.job.reports.size()).max().orElse(0);
        restUntil = System.nanoTime() + Math.min(REST_PER_NODE.toNanos() * reporters, LONGEST_REST.toNanos());
    }

    private void takeTurn(Entry entry) {
        Job job = entry.job;
        Turn turn = new Turn(job);
        rules.forEach(rule -> rule.accept(turn));
        repository.save(job);
        shelves.tend(turn);
        gauges.update(job);
        var _ = job.closing == null ? closing.remove(job.name) : closing.add(job.name);
        Map<String, JobOrders> orders =
                new OrderWriter(turn, retaining, tokens.shareOf(job.name).orElse(null)).write();
        entry.orderedNodes.stream()
                .filter(node -> !orders.containsKey(node))
                .forEach(node -> nodes.order(node, job.name, null));
        orders.forEach((node, its) -> nodes.order(node, job.name, its));
        entry.orderedNodes = orders.keySet();
        setTimer(entry, turn.wakeIn());
        if (!job.exists && (job.deleting || job.reports.isEmpty())) {
            entries.remove(job.name);
            if (!job.reports.isEmpty()) {
                Entry successor = entry(job.name);
                successor.job.reports.putAll(job.reports);
                successor.orderedNodes = entry.orderedNodes;
            }
        }
    }

    private void setTimer(Entry entry, OptionalLong nanos) {
        if (entry.timer != null) {
            entry.timer.cancel(false);
        }
        entry.timer = nanos.isPresent() ? loop.after(nanos.getAsLong(), () -> wake(entry.job.name)) : null;
    }
}
