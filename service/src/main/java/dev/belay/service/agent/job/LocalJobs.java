package dev.belay.service.agent.job;

import dev.belay.service.agent.rank.Hello;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.rank.RankListener;
import dev.belay.service.agent.tier.JobMemory;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Orders;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The jobs that have ranks, images or tasks on this node. */
public final class LocalJobs implements RankListener.Host {
    private static final Logger LOG = LoggerFactory.getLogger(LocalJobs.class);

    private final Tiers tiers;
    private final Contact contact;
    private final Map<String, LocalJob> jobs = new TreeMap<>();
    private final Set<String> withRanks = ConcurrentHashMap.newKeySet();

    public LocalJobs(Tiers tiers, Contact contact) {
        this.tiers = tiers;
        this.contact = contact;
    }

    @Override
    public void serve(Hello hello, RankConnection connection) throws IOException {
        CallServer server;
        synchronized (this) {
            server = job(hello.job()).open(hello, connection);
        }
        server.serve();
    }

    public synchronized void apply(Orders orders) {
        for (JobOrders forJob : orders.jobs()) {
            try {
                job(forJob.job()).apply(forJob);
            } catch (IOException e) {
                LOG.error("Job {} can have no memory on this node: {}", forJob.job(), e.getMessage());
            }
        }
        Set<String> named = orders.jobs().stream().map(JobOrders::job).collect(Collectors.toSet());
        jobs.forEach((name, job) -> {
            if (!named.contains(name)) {
                job.apply(JobOrders.onlyTasks(name, List.of(), job.memory.share()));
            }
        });
    }

    public synchronized List<JobReport> report() {
        jobs.values().removeIf(LocalJob::retireIfIdle);
        return jobs.values().stream().map(LocalJob::report).toList();
    }

    /** Tells every rank that waits for a result that the agent is alive. */
    public synchronized void reassure() {
        jobs.values().forEach(LocalJob::reassure);
    }

    /** Asks for a checkpoint of each job whose VCs would end with this agent, so that it rolls back by little. */
    public synchronized void saveThoseWithVcs() {
        jobs.values().stream().filter(LocalJob::usesVcs).forEach(job -> job.request(false));
    }

    public synchronized boolean isRequesting() {
        return jobs.values().stream().anyMatch(LocalJob::isRequesting);
    }

    public synchronized boolean isCapturing() {
        return jobs.values().stream().anyMatch(LocalJob::isCapturing);
    }

    private LocalJob job(String name) throws IOException {
        LocalJob job = jobs.get(name);
        if (job == null) {
            job = new LocalJob(new JobMemory(tiers, name, contact::changed), contact, withRanks);
            jobs.put(name, job);
        }
        return job;
    }
}
