package dev.belay.service.agent;

import dev.belay.service.agent.job.Contact;
import dev.belay.service.agent.job.LocalJobs;
import dev.belay.service.agent.rank.RankListener;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.cluster.NodeReport;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.Home;
import dev.belay.service.config.OwnToken;
import dev.belay.service.config.OwnUrl;
import dev.belay.service.config.Role;
import dev.belay.service.config.StartFailure;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Profile;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/** Joins the cluster and opens the ranks' socket. Told to end, it first flushes what only it holds. */
@Component
@Profile(Role.AGENT)
class Agent implements ApplicationRunner, SmartLifecycle {
    /** Well within the minute after which libbelay takes a silent agent for gone. */
    private static final Duration REASSURE_EVERY = Duration.ofSeconds(10);

    private static final Duration FLUSH_POLL = Duration.ofMillis(20);
    private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

    private final BelayProperties properties;
    private final Home home;
    private final Tiers tiers;
    private final Contact contact;
    private final MeterRegistry meters;
    private final LocalJobs jobs;
    private final CoordinatorLink link;
    private final ScheduledExecutorService ticker = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("belay-reassure").daemon().factory());
    private volatile @Nullable RankListener ranks;
    private volatile boolean running;

    Agent(
            BelayProperties properties,
            Home home,
            Tiers tiers,
            Contact contact,
            MeterRegistry meters,
            OwnUrl url,
            OwnToken token,
            Environment environment)
            throws IOException {
        this.properties = properties;
        this.home = home;
        this.tiers = tiers;
        this.contact = contact;
        this.meters = meters;
        this.jobs = new LocalJobs(tiers, contact);
        boolean alsoCoordinator = environment.matchesProfiles(Role.COORDINATOR);
        List<URI> coordinators = alsoCoordinator ? List.of() : requireCoordinators(properties);
        String homeId = home.readOrCreate("agent-id", () -> UUID.randomUUID().toString());
        String domain = Optional.ofNullable(properties.domain())
                .or(() ->
                        Optional.ofNullable(properties.domainLabel()).map(label -> NodeLabel.read(tiers.node(), label)))
                .orElse(tiers.node());
        this.link = new CoordinatorLink(
                new CoordinatorClient(
                        () -> alsoCoordinator ? List.of(url.get()) : coordinators,
                        alsoCoordinator,
                        tiers.node(),
                        token,
                        properties.ca(),
                        contact::lease),
                tiers,
                jobs,
                contact,
                store -> new NodeReport.Identity(
                        homeId,
                        domain,
                        url.get().toString(),
                        tiers.plane().fabric(),
                        tiers.plane().endpoint(),
                        store));
    }

    @Override
    public void start() {
        running = true;
    }

    /** Runs once the web server is up, since the coordinator may be this very process. */
    @Override
    public void run(ApplicationArguments arguments) throws InterruptedException {
        Path socket = Objects.requireNonNullElse(properties.socket(), home.resolve("agent.sock"));
        link.join();
        try {
            ranks = RankListener.start(socket, jobs, meters);
        } catch (IOException e) {
            throw new StartFailure("cannot listen for ranks at " + socket + ": " + e.getMessage(), e);
        }
        var _ = ticker.scheduleWithFixedDelay(jobs::reassure, 0, REASSURE_EVERY.toSeconds(), TimeUnit.SECONDS);
        LOG.info(
                "Node {} takes ranks at {}, with a pool of {} MiB",
                tiers.node(),
                socket,
                tiers.pool().usage().limitBytes() >> 20);
    }

    @Override
    public void stop() {
        running = false;
        saveJobsWithVcs();
        contact.leave();
        RankListener listener = ranks;
        if (listener != null) {
            listener.close();
            flush();
        }
        link.leave();
        ticker.shutdown();
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    private void saveJobsWithVcs() {
        jobs.saveThoseWithVcs();
        long deadline = System.nanoTime() + properties.flushOnExit().toNanos() / 5;
        while (jobs.isRequesting() && !contact.isLost() && System.nanoTime() - deadline < 0) {
            LockSupport.parkNanos(FLUSH_POLL.toNanos());
        }
    }

    private void flush() {
        long start = System.nanoTime();
        while (true) {
            Duration waited = Duration.ofNanos(System.nanoTime() - start);
            // An epoch that is still open after a lease is waiting for other nodes' ranks, which may take for ever.
            boolean capturing = jobs.isCapturing() && waited.compareTo(contact.lease()) < 0;
            if (!capturing && tiers.held().isFlushed()) {
                return;
            } else if (contact.isLost() || waited.compareTo(properties.flushOnExit()) > 0) {
                LOG.error("Node {} ends with checkpoints that are not in the store", tiers.node());
                return;
            }
            LockSupport.parkNanos(FLUSH_POLL.toNanos());
        }
    }

    private static List<URI> requireCoordinators(BelayProperties properties) {
        List<URI> urls = properties.coordinator();
        if (urls.isEmpty()
                || urls.stream()
                        .anyMatch(url -> url.getHost() == null
                                || !String.valueOf(url.getScheme()).matches("https?"))) {
            throw new StartFailure("an agent needs --coordinator with a URL, such as http://head-node:7470");
        }
        return urls;
    }
}
