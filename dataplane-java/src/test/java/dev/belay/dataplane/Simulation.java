package dev.belay.dataplane;

import static dev.belay.dataplane.SimulatedNetwork.MICROSECOND;
import static dev.belay.dataplane.SimulatedNetwork.MILLISECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.channel.Endpoint;
import dev.belay.dataplane.stats.Counter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** One seeded run: a cluster, a job and pulls under random faults, then healing, and then everything must finish. */
final class Simulation {
    private static final long PEER_TIMEOUT = 1500 * MILLISECOND;
    private static final long PATIENCE = 4 * PEER_TIMEOUT;

    private final SimulatedNetwork network;
    private final SplittableRandom random;
    private final Tuning tuning;
    private final List<SimulatedAgent> cluster = new ArrayList<>();
    private final List<SimulatedAgent> everStarted = new ArrayList<>();
    private final List<CompletableFuture<Void>> pulls = new ArrayList<>();
    /** Whether this run has faults that may rightly end sessions. Otherwise no VC or collect may fail. */
    private final boolean severe;

    private SimulatedJob job;

    Simulation(long seed) {
        SplittableRandom shape = new SplittableRandom(seed);
        network = new SimulatedNetwork(shape.nextLong(), shape.nextInt(1, 4), 512 << shape.nextInt(3));
        random = network.random;
        severe = shape.nextBoolean();
        network.latency = shape.nextLong(5, 200) * MICROSECOND;
        network.workRequests = shape.nextBoolean() ? shape.nextInt(1, 8) : 256;
        tuning = Tuning.DEFAULTS
                .withWindows(1 << shape.nextInt(1, 9), 4 << shape.nextInt(9), 4096 << shape.nextInt(3), 0)
                .withTimeouts(
                        Duration.ofMillis(20), Duration.ofNanos(PEER_TIMEOUT), Duration.ofNanos(2 * PEER_TIMEOUT));
        for (int nodes = shape.nextInt(2, 5); nodes > 0; nodes--) {
            cluster.add(start("n" + nodes));
        }
        introduce();
        job = new SimulatedJob(
                network, cluster, tuning.ringBytes(), SimulatedJob.Checkpoint.fresh(shape.nextInt(2, 6)));
    }

    /** Returns the counters of all agents together. */
    Map<Counter, Long> run() {
        for (int step = 0; step < 40; step++) {
            disturb();
            if (network.chance(0.1)) {
                hamper();
            }
            network.run(random.nextLong(3 * MILLISECOND));
            if (job.failure != null) {
                restartJob();
            }
        }
        network.heal();
        cluster.forEach(agent -> IntStream.range(0, network.rails).forEach(rail -> agent.fabric.setRail(rail, true)));
        introduce();
        if (severe) {
            job.killRanks();
            network.run(PATIENCE);
            restartJob();
        }
        requireProgress();
        job.requireFarewell(PATIENCE);
        job.end();
        network.run(tuning.linger().toNanos() + PATIENCE);
        return audit();
    }

    boolean wrapped() {
        return network.wrapped;
    }

    private void disturb() {
        SimulatedAgent one = any();
        SimulatedAgent other = any();
        switch (random.nextInt(severe ? 17 : 14)) {
            case 0, 1 -> {
                network.loss = random.nextBoolean() ? random.nextDouble(0.25) : 0;
                network.duplication = random.nextDouble(0.1);
                network.reordering = random.nextBoolean() ? random.nextDouble(0.3) : 0;
                network.damage = random.nextDouble(0.03);
            }
            case 2 -> {
                // Rail 0 stays, or else reads would rightly fail.
                if (network.rails > 1) {
                    cut(one, other, random.nextInt(1, network.rails), random.nextLong(60 * MILLISECOND));
                }
            }
            case 3 -> partition(one, other, random.nextLong(20 * MILLISECOND));
            case 4, 5, 6 -> job.startEpoch(false);
            case 7, 8 -> job.startEpoch(true);
            case 9 -> {
                if (network.chance(0.5)) {
                    restartJob();
                }
            }
            case 10, 11, 12 -> {
                for (int count = random.nextInt(12); count > 0; count--) {
                    int length = random.nextInt(network.chance(0.01) ? Payloads.LONGEST_VIEW : 5000);
                    pulls.add(one.pull(other.node, new ChunkKey(random.nextInt(10), random.nextLong(), length)));
                }
            }
            case 13 -> one.fabric.arrive(0, Payloads.of(random.nextLong(), random.nextInt(200)));
            case 14 -> {
                partition(one, other, 2 * PEER_TIMEOUT);
                network.run(network.chance(0.3) ? MILLISECOND : 0);
                if (network.chance(0.3)) {
                    job.killRanks();
                    network.run(random.nextLong(3 * PEER_TIMEOUT));
                    restartJob();
                }
            }
            case 15 -> {
                one.kill();
                cluster.set(cluster.indexOf(one), start(one.node));
                introduce();
                restartJob();
            }
            default -> {
                // A lease lapses and is renewed, and only one agent hears of it.
                one.post(() -> one.engine.peers(Map.of()));
                introduce();
            }
        }
    }

    /** One way grows slow for a while, or a node's own port fails. Rail 0 may fail only where sessions may. */
    private void hamper() {
        SimulatedAgent one = any();
        int rail = random.nextInt(network.rails);
        long duration = random.nextLong(30 * MILLISECOND);
        if (random.nextBoolean()) {
            SimulatedNetwork.Way way = new SimulatedNetwork.Way(one.node, any().node, rail);
            network.slow.put(way, random.nextLong(5 * MILLISECOND));
            network.after(duration, () -> network.slow.remove(way));
        } else if (rail > 0 || severe) {
            one.fabric.setRail(rail, false);
            network.after(duration, () -> one.fabric.setRail(rail, true));
        }
    }

    private void restartJob() {
        job.killRanks();
        if (!severe) {
            assertThat(network.runUntil(() -> !job.isCollecting(), PATIENCE))
                    .as("a captured epoch commits though its ranks are dead")
                    .isTrue();
            assertThat(job.failure).isNull();
        }
        job.end();
        job = new SimulatedJob(network, cluster, tuning.ringBytes(), job.committed);
    }

    private void requireProgress() {
        assertThat(network.runUntil(job::isAttached, PATIENCE)).isTrue();
        network.run(5 * MILLISECOND);
        job.sending = false;
        assertThat(network.runUntil(job::isQuiet, PATIENCE))
                .as("every message arrives and every epoch ends; failure: %s", job.failure)
                .isTrue();
        int commits = job.commits;
        job.sending = true;
        job.startEpoch(false);
        assertThat(network.runUntil(() -> job.commits > commits, PATIENCE))
                .as("an epoch commits")
                .isTrue();
        assertThat(job.failure).isNull();
        restartJob();
        job.sending = false;
        assertThat(network.runUntil(job::isQuiet, PATIENCE))
                .as("the cut conserved every message")
                .isTrue();

        CompletableFuture<Void> pull = cluster.getFirst().pull(cluster.getLast().node, new ChunkKey(1, 2, 3000));
        network.runUntil(pull::isDone, PATIENCE);
        assertThat(pull).isCompleted();
    }

    private Map<Counter, Long> audit() {
        assertThat(pulls).allMatch(CompletableFuture::isDone);
        Map<Counter, Long> total = new EnumMap<>(Counter.class);
        for (SimulatedAgent agent : everStarted) {
            agent.engine.stats().counters().forEach((counter, count) -> total.merge(counter, count, Long::sum));
            agent.requireNothingLeft();
        }
        assertThat(total.get(Counter.RING_FAULTS)).isZero();
        // One late or lost datagram may cost a probe and the few that were sent beside it, but never a storm.
        assertThat(total.get(Counter.RETRANSMITS))
                .isLessThanOrEqualTo(
                        2 * network.mishaps + total.get(Counter.DATAGRAMS_SENT) / 10 + (severe ? 500 : 20));
        if (!severe) {
            assertThat(total.get(Counter.SESSIONS_LOST)).isZero();
        }
        return total;
    }

    private SimulatedAgent start(String node) {
        SimulatedAgent agent = new SimulatedAgent(network, node, tuning);
        everStarted.add(agent);
        return agent;
    }

    /** Each agent hears of the others in its own time. */
    private void introduce() {
        for (SimulatedAgent agent : cluster) {
            network.after(
                    random.nextLong(3 * MILLISECOND),
                    () -> agent.post(() -> {
                        Map<String, Endpoint> endpoints = new TreeMap<>();
                        cluster.forEach(peer -> endpoints.put(peer.node, peer.endpoint()));
                        agent.engine.peers(cluster.contains(agent) ? endpoints : Map.of());
                    }));
        }
    }

    private SimulatedAgent any() {
        return cluster.get(random.nextInt(cluster.size()));
    }

    private void partition(SimulatedAgent from, SimulatedAgent to, long duration) {
        for (int rail = 0; rail < network.rails; rail++) {
            cut(from, to, rail, duration);
        }
    }

    private void cut(SimulatedAgent from, SimulatedAgent to, int rail, long duration) {
        SimulatedNetwork.Way way = new SimulatedNetwork.Way(from.node, to.node, rail);
        network.cut.add(way);
        network.after(duration, () -> network.cut.remove(way));
    }
}
