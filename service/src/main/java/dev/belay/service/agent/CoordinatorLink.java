package dev.belay.service.agent;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.service.agent.job.Contact;
import dev.belay.service.agent.job.LocalJobs;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.PlaneReport;
import dev.belay.service.config.StartFailure;
import dev.belay.service.store.StoreMarker;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.web.client.RestClientException;

/** Two threads: one reports whenever something has changed, and one waits for new orders. Both outlast any outage. */
final class CoordinatorLink {
    private static final int HEARTBEATS_PER_LEASE = 3;
    private static final Duration RETRY = Duration.ofMillis(200);
    private static final Logger LOG = LoggerFactory.getLogger(CoordinatorLink.class);

    private final CoordinatorClient coordinator;
    private final Tiers tiers;
    private final LocalJobs jobs;
    private final Contact contact;
    private final Function<String, NodeReport.Identity> identityByStore;
    private final CompletableFuture<NodeReport.Identity> joined = new CompletableFuture<>();
    private final Thread reporter =
            Thread.ofPlatform().name("belay-reports").daemon().unstarted(() -> repeat(() -> true, this::report));
    private final Object obeying = new Object();
    private final Map<String, String> peers = new HashMap<>();
    private final AtomicBoolean resend = new AtomicBoolean();
    private volatile boolean left;
    private volatile long probe;
    private volatile long roster;

    /** The thread that waits for the orders of the coordinator that took the last report. */
    private volatile @Nullable Thread follower;

    private volatile long version;
    private volatile long inspection;

    // The reporter's own.
    private @Nullable NodeReport sent;
    private long term;

    CoordinatorLink(
            CoordinatorClient coordinator,
            Tiers tiers,
            LocalJobs jobs,
            Contact contact,
            Function<String, NodeReport.Identity> identityByStore) {
        this.coordinator = coordinator;
        this.tiers = tiers;
        this.jobs = jobs;
        this.contact = contact;
        this.identityByStore = identityByStore;
    }

    private interface Step {
        void run() throws InterruptedException;
    }

    /** Waits until the coordinator has taken this node, for as long as it has not said that it never will. */
    void join() throws InterruptedException {
        reporter.start();
        try {
            joined.get();
        } catch (ExecutionException e) {
            throw new StartFailure(
                    String.valueOf(Objects.requireNonNull(e.getCause()).getMessage()), e);
        }
    }

    /** Spares the coordinator the wait for the lease. */
    void leave() {
        left = true;
        joined.completeExceptionally(new IOException("ended before it had joined the coordinator"));
        reporter.interrupt();

        try {
            if (joined.state() == Future.State.SUCCESS && reporter.join(RETRY) && contact.trouble() == null) {
                coordinator.leave(joined.resultNow().home());
            }
        } catch (RestClientException | InterruptedException e) {
            LOG.debug("The coordinator will see the lease lapse instead", e);
        }
    }

    private void report() throws InterruptedException {
        Duration heartbeat = contact.lease().dividedBy(HEARTBEATS_PER_LEASE);
        NodeReport.Identity identity =
                joined.state() == Future.State.SUCCESS ? joined.resultNow() : identityByStore.apply(storeId());
        ChunkPool.Usage pool = tiers.pool().usage();
        // The probe is read first: what follows is then no older than the orders that brought it.
        NodeReport report = new NodeReport(
                identity,
                probe,
                roster,
                contact.isLeaving(),
                new NodeReport.Pool(pool.usedBytes(), pool.limitBytes()),
                tiers.store().trouble(),
                jobs.report());
        try {
            if (resend.getAndSet(false) || !report.equals(sent) || contact.isSilentFor(heartbeat.dividedBy(2))) {
                followTerm(coordinator.report(report));
                sent = report;
                if (contact.trouble() != null) {
                    LOG.info("The coordinator answers again");
                }
                contact.accepted();
                joined.complete(identity);
            }
            contact.awaitChange(heartbeat);
        } catch (RestClientException e) {
            sent = null;
            String cause = coordinator.explain(e);
            if (CoordinatorClient.isFinal(e)
                    && joined.completeExceptionally(new IOException("cannot join the coordinator at " + cause))) {
                left = true;
            } else if (!cause.equals(contact.trouble())) {
                LOG.warn("Cannot report to the coordinator, and will keep trying: {}", cause);
            }
            contact.failed(cause);
            Thread.sleep(RETRY);
        }
    }

    /** A poll of a coordinator that is frozen would not end for long, so each term gets a thread of its own. */
    private void followTerm(long next) {
        if (next != term) {
            term = next;
            Thread thread = Thread.ofPlatform()
                    .name("belay-orders")
                    .daemon()
                    .unstarted(() -> repeat(this::isFollower, this::follow));
            follower = thread;
            thread.start();
        }
    }

    private boolean isFollower() {
        return Thread.currentThread().equals(follower);
    }

    private void follow() throws InterruptedException {
        Orders orders;
        try {
            orders = coordinator.orders(version);
        } catch (RestClientException e) {
            // A coordinator that has restarted knows this node only once it has reported.
            resend.set(true);
            contact.changed();
            Thread.sleep(RETRY);
            return;
        }
        synchronized (obeying) {
            if (orders == null || left || !isFollower()) {
                return;
            }
            version = orders.version();
            contact.learn(orders);
            Optional.ofNullable(orders.roster())
                    .filter(news -> news.version() != roster)
                    .ifPresent(this::learn);
            jobs.apply(orders);
            probe = orders.probe();
        }
        contact.changed();
        if (orders.inspection() != inspection && orders.inspection() != 0) {
            inspection = orders.inspection();
            showPlane();
        }
    }

    private void learn(Orders.Roster news) {
        if (news.whole()) {
            peers.clear();
        }
        peers.putAll(news.endpoints());
        peers.values().removeIf(String::isEmpty);
        peers.remove(tiers.node());
        tiers.plane().peers(Map.copyOf(peers));
        contact.learnRoster(peers.keySet(), news.operators());
        roster = news.version();
    }

    private void showPlane() {
        try {
            coordinator.show(PlaneReport.of(tiers.plane()));
        } catch (RestClientException e) {
            LOG.debug("The coordinator will show this node without its data plane", e);
        }
    }

    private String storeId() {
        try {
            return StoreMarker.read(tiers.store()).map(StoreMarker::id).orElse("");
        } catch (IOException e) {
            LOG.warn("Cannot read the marker of {}", tiers.store().explain(e));
            return "";
        }
    }

    private void repeat(BooleanSupplier wanted, Step step) {
        try {
            while (!left && wanted.getAsBoolean()) {
                try {
                    step.run();
                } catch (RuntimeException e) {
                    LOG.error("The link to the coordinator failed, and goes on", e);
                    Thread.sleep(RETRY.multipliedBy(5));
                }
            }
        } catch (InterruptedException leaving) {
            Thread.currentThread().interrupt();
        }
    }
}
