package dev.belay.service.coordinator.nodes;

import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.PlaneReport;
import dev.belay.service.config.BelayProperties;
import dev.belay.service.config.Durations;
import dev.belay.service.config.Role;
import dev.belay.service.coordinator.Loop;
import dev.belay.service.coordinator.Tenure;
import dev.belay.service.coordinator.tokens.TokenRegistry;
import dev.belay.service.web.Problems;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.web.server.context.WebServerInitializedEvent;
import org.springframework.context.annotation.Profile;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.core.simple.JdbcClient;
import org.springframework.stereotype.Component;

/** The cluster's agents. A node is up from its first report until its lease lapses. Belongs to the loop. */
@Component
@Profile(Role.COORDINATOR)
public final class Nodes {
    private static final int MAX_NODES = 10_000;
    private static final Duration FORGET_AFTER = Duration.ofHours(1);
    private static final Duration ROSTER_DELAY_PER_NODE = Duration.ofMillis(1);
    private static final Logger LOG = LoggerFactory.getLogger(Nodes.class);

    public interface Listener {
        /** What a node has now: nothing, when it is down. */
        void reported(String node, List<JobReport> jobs);

        /** A node has come or gone, or the cluster is settled. */
        void clusterChanged();
    }

    private final Loop loop;
    private final Tenure tenure;
    private final NodeRepository repository;
    private final NodeMeters meters;
    private final Rosters rosters = new Rosters();
    private final Duration lease;
    private final Map<String, Node> nodes = new ConcurrentHashMap<>();
    private final Set<Node> toPost = new HashSet<>();
    private final List<Listener> listeners = new ArrayList<>();

    /** Nodes that were up when the last coordinator ended, and have not reported to this one. */
    private final Map<String, Optional<Drain>> awaited;

    private long startedAt = System.nanoTime();
    private boolean settled;
    private boolean rosterDue;
    private @Nullable PartnerRing ring;

    Nodes(
            Loop loop,
            Tenure tenure,
            JdbcClient jdbc,
            TokenRegistry tokens,
            BelayProperties properties,
            MeterRegistry meters) {
        this.loop = loop;
        this.tenure = tenure;
        this.repository = new NodeRepository(jdbc);
        this.lease = properties.lease();
        this.awaited = repository.loadAll();
        this.settled = awaited.isEmpty() && !tenure.recovering();
        this.meters = new NodeMeters(nodes.values(), meters);
        rosters.setOperators(tokens.operators());
        tokens.subscribe(() -> {
            rosters.setOperators(tokens.operators());
            clusterChanged();
        });
    }

    /** Agents cannot report before this, however long the start has taken. */
    @EventListener(WebServerInitializedEvent.class)
    void startClock() {
        loop.execute(() -> {
            startedAt = System.nanoTime();
            checkLeases();
        });
    }

    public void subscribe(Listener listener) {
        listeners.add(listener);
    }

    /** Whether every agent that may hold something has had its chance to say so. Until then, absence proves nothing. */
    public boolean isSettled() {
        return settled;
    }

    public boolean isUp(String name) {
        Node node = nodes.get(name);
        return node != null && node.up;
    }

    public Optional<Drain> drainOf(String name) {
        return Optional.ofNullable(nodes.get(name)).map(node -> node.drain);
    }

    /** The nodes that are up, by name. */
    public List<String> up() {
        return nodes.values().stream()
                .filter(node -> node.up)
                .map(node -> node.name)
                .sorted()
                .toList();
    }

    /** Why each node that cannot write to the store cannot. May be called from any thread. */
    Map<String, String> storeTroubles() {
        Map<String, String> troubles = new TreeMap<>();
        nodes.values()
                .forEach(node -> troubles.compute(node.name, (_, _) -> node.up ? node.report.storeTrouble() : null));
        return troubles;
    }

    /** When the node was last heard, by {@link System#nanoTime}. */
    public long seenAt(String name) {
        Node node = nodes.get(name);
        return node == null ? startedAt : node.seenAt;
    }

    /** Asks a node for a fresh report. Once it {@link #hasAnswered}, what it reports is no older than this call. */
    public long probe(String name) {
        Node node = nodes.get(name);
        if (node == null) {
            return 0;
        }
        toPost.add(node);
        return node.newProbe();
    }

    public boolean hasAnswered(String name, long probe) {
        Node node = nodes.get(name);
        return node != null && node.up && node.hasAnswered(probe);
    }

    /** The failure domains of these nodes, leaving out those that are about to end. */
    public Set<String> domains(Collection<String> names) {
        return names.stream()
                .map(nodes::get)
                .filter(node -> node != null && node.isStaying())
                .map(Node::domain)
                .collect(Collectors.toSet());
    }

    /** Where another copy of what these nodes hold could go, best first. */
    public Stream<String> partners(List<String> holders) {
        if (ring == null) {
            ring = new PartnerRing(nodes.values().stream()
                    .filter(Node::isStaying)
                    .map(node -> new PartnerRing.Member(node.name, node.domain()))
                    .toList());
        }
        return ring.partnersOf(holders.getFirst(), domains(holders));
    }

    /** Takes effect with {@link #post}. Null withdraws the job's orders. */
    public void order(String name, String job, @Nullable JobOrders orders) {
        Node node = nodes.get(name);
        if (node != null) {
            node.orders.compute(job, (_, _) -> orders);
            toPost.add(node);
        }
    }

    /** Sends out the orders that have changed. */
    public void post() {
        if (!settled) {
            // A roster that lacked a live node would have the others break their VCs to it.
            return;
        }

        for (Node node : toPost) {
            node.post(tenure.term(), lease, rosters);
        }
        toPost.clear();
    }

    void accept(String name, long serial, NodeReport report) {
        Node node = admit(name, report);
        NodeReport before = node.report;
        boolean sameAgent = before.identity().equals(report.identity());
        if (sameAgent && serial <= node.serial) {
            return;
        }
        node.serial = serial;
        boolean joined = !node.up || !sameAgent;
        if (joined) {
            node.drain = awaited.getOrDefault(name, Optional.ofNullable(node.drain))
                    .filter(drain -> drain.endpoint().equals(report.identity().endpoint()))
                    .orElse(null);
            repository.save(node);
            rosters.set(name, report.identity().endpoint());
            toPost.add(node);
            LOG.info(
                    "Node {} is up: {} fabric, failure domain {}",
                    name,
                    report.identity().fabric(),
                    report.identity().domain());
            node.orders.clear();
        }
        node.report = report;
        node.seenAt = System.nanoTime();
        node.up = true;
        if (joined || before.probe() != report.probe() || !before.jobs().equals(report.jobs())) {
            listeners.forEach(listener -> listener.reported(name, report.jobs()));
        }
        if (joined || before.leaving() != report.leaving()) {
            awaited.remove(name);
            settled |= awaited.isEmpty() && !tenure.recovering();
            clusterChanged();
        }
    }

    /** The agent has ended. Its ranks may well be running on. */
    void leave(String name, String home) {
        Node node = nodes.get(name);
        if (node != null && node.up && node.report.identity().home().equals(home)) {
            lose(node, "its agent has ended");
        }
    }

    /** Null ends the node's drain. */
    NodeView drain(String name, @Nullable Boolean stopRanks) {
        Node node = known(name);
        if (!node.up) {
            throw Problems.conflict("node " + name + " is down");
        }
        node.drain = stopRanks == null
                ? null
                : new Drain(
                        ThreadLocalRandom.current().nextLong(),
                        node.report.identity().endpoint(),
                        stopRanks);
        repository.save(node);
        clusterChanged();
        return node.view(null);
    }

    Stream<NodeView> viewsAfter(String name) {
        return nodes.values().stream()
                .filter(node -> node.name.compareTo(name) > 0)
                .sorted(Comparator.comparing(node -> node.name))
                .map(node -> node.view(null));
    }

    /** Asks the node's agent, if it is up, for the state of its data plane. */
    CompletableFuture<NodeView> view(String name) {
        Node node = known(name);
        if (!node.up || !settled) {
            return CompletableFuture.completedFuture(node.view(null));
        }
        CompletableFuture<Optional<PlaneReport>> plane = node.inspect();
        toPost.add(node);
        post();
        return plane.thenApplyAsync(answer -> node.view(answer.orElse(null)), loop);
    }

    /** May be called from any thread. */
    Node known(String name) {
        return Optional.ofNullable(nodes.get(name)).orElseThrow(() -> Problems.notFound("there is no node " + name));
    }

    private Node admit(String name, NodeReport report) {
        NodeReport.Identity identity = report.identity();
        Node known = nodes.get(name);
        if (!identity.store().equals(tenure.storeId())) {
            throw Problems.badField(
                    "identity.store",
                    "shows that node " + name
                            + " does not see the coordinator's store: give every node the same shared --store");
        } else if (known != null && known.up && !known.report.identity().home().equals(identity.home())) {
            throw Problems.conflict("another agent is up as node " + name + ", at "
                    + known.report.identity().url() + ": give this one its own --node");
        } else if (known == null && nodes.size() >= MAX_NODES) {
            throw Problems.conflict("a cluster has at most " + MAX_NODES + " nodes");
        }
        return nodes.computeIfAbsent(name, _ -> new Node(name, report));
    }

    private void checkLeases() {
        var _ = loop.after(lease.toNanos() / 10, this::checkLeases);
        long now = System.nanoTime();
        for (Node node : List.copyOf(nodes.values())) {
            if (node.up && now - node.seenAt > lease.toNanos()) {
                lose(node, "its lease of " + Durations.format(lease) + " has lapsed");
            } else if (!node.up && now - node.seenAt > FORGET_AFTER.toNanos()) {
                nodes.remove(node.name);
                rosters.forget(node.name);
            }
        }
        meters.refresh();
        if (!settled && now - startedAt > lease.toNanos()) {
            settled = true;
            clusterChanged();
            awaited.keySet().forEach(repository::erase);
        }
    }

    private void lose(Node node, String why) {
        LOG.warn("Node {} is down: {}", node.name, why);
        node.up = false;
        rosters.set(node.name, "");
        listeners.forEach(listener -> listener.reported(node.name, List.of()));
        clusterChanged();
        repository.erase(node.name);
    }

    /** A large cluster hears of changes in batches, so that its start costs no more than its size. */
    private void clusterChanged() {
        ring = null;
        listeners.forEach(Listener::clusterChanged);
        if (!rosterDue) {
            rosterDue = true;
            var _ = loop.after(ROSTER_DELAY_PER_NODE.toNanos() * nodes.size(), () -> {
                rosterDue = false;
                toPost.addAll(nodes.values());
                post();
            });
        }
    }
}
