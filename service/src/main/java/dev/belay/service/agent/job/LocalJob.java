package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.ChunkPool;
import dev.belay.dataplane.pool.Monitors;
import dev.belay.service.agent.rank.Hello;
import dev.belay.service.agent.rank.RankConnection;
import dev.belay.service.agent.tier.JobMemory;
import dev.belay.service.agent.tier.Tasks;
import dev.belay.service.agent.tier.Tiers;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.cluster.Errand;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobOrders.Fate;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.Run;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns a job's orders into the state of its sessions, captures and tasks, and that state into its report. */
final class LocalJob {
    /** Some conditions turn true with time alone. */
    private static final Duration RECHECK = Duration.ofMillis(500);

    private static final Duration ERRAND_PATIENCE = Duration.ofMinutes(2);

    final JobMemory memory;
    final Tiers tiers;
    final Contact contact;

    private final Set<String> jobsWithRanks;
    private final Tasks tasks;
    private final Map<Long, Session> sessions = new LinkedHashMap<>();
    private final Set<CallServer> servers = new LinkedHashSet<>();
    private final List<Capture> captures = new ArrayList<>();
    private final Set<Errand> errands = new LinkedHashSet<>();
    private Map<Long, Errand.Answer> answers = Map.of();
    private final Muster muster = new Muster();
    private volatile long runningRanks;
    private JobReport.@Nullable Request request;
    private long placedIncarnation;
    private Run.Placement placement = new Run.Placement(0, Map.of());

    LocalJob(JobMemory memory, Contact contact, Set<String> jobsWithRanks) {
        this.memory = memory;
        this.tiers = memory.tiers();
        this.contact = contact;
        this.jobsWithRanks = jobsWithRanks;
        this.tasks = new Tasks(memory, contact::changed);
    }

    String name() {
        return memory.job();
    }

    synchronized CallServer open(Hello hello, RankConnection connection) {
        CallServer server = hello.reader()
                ? new ReaderServer(this, connection, hello)
                : new RankServer(seat(hello, connection), hello);
        servers.add(server);
        return server;
    }

    synchronized void remove(CallServer server) {
        servers.remove(server);
        contact.changed();
    }

    /** With the monitor held. Returns whether the condition came true in time. */
    boolean await(BooleanSupplier condition, Duration patience) throws InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        for (long left; (left = deadline - System.nanoTime()) > 0; ) {
            if (Monitors.await(this, condition, Duration.ofNanos(Math.min(left, RECHECK.toNanos())))) {
                return true;
            }
        }
        return condition.getAsBoolean();
    }

    private Session seat(Hello hello, RankConnection connection) {
        Session session = new Session(this, hello, connection);
        Session earlier = sessions.get(session.id);
        if (earlier != null) {
            // The rank gave this agent up while it was frozen. Its old port must go before it gets a new one.
            List.copyOf(captures).stream()
                    .filter(capture -> capture.rank() == earlier.claim.rank())
                    .forEach(this::close);
            forget(earlier);
        }
        sessions.put(session.id, session);
        changed();
        return session;
    }

    /** Drops a session that the coordinator need not hear of again. */
    synchronized void forget(Session session) {
        sessions.remove(session.id, session);
        session.connection.shutdown();
        session.leaveIncarnation();
        changed();
    }

    synchronized void apply(JobOrders orders) {
        Run run = orders.run();
        if (run != null && run.placement() != null && run.placement().version() != placement.version()) {
            placement = run.placement();
            placedIncarnation = run.member().incarnation();
            if (sessions.values().stream().anyMatch(session -> session.isIn(placedIncarnation))) {
                route(placedIncarnation);
            }
        }
        memory.limitTo(orders.share());
        request = request != null && request.id() == orders.served() ? null : request;
        orders.fates().forEach(this::apply);
        for (Session session : List.copyOf(sessions.values())) {
            JobOrders.Seat seat = orders.seats().get(session.id);
            if (seat != null && seat.verdict() == JobOrders.Verdict.FORGET) {
                forget(session);
            } else if (seat != null) {
                session.apply(seat, run);
            }
        }
        servers.forEach(server -> server.view.hear(orders.views()));
        answers = orders.answers();
        tasks.apply(orders.tasks(), contact.term());
        changed();
    }

    private void apply(Fate fate) {
        for (Capture capture : List.copyOf(captures)) {
            if (!capture.cut.equals(fate.cut())) {
                continue;
            }
            if (!fate.state().isOpen()) {
                close(capture);
            } else if (fate.seal() != null) {
                capture.seal(fate.seal().getOrDefault(capture.rank(), Map.of()));
            }
        }
        sessions.values().forEach(session -> session.hear(fate));
        tiers.held().apply(name(), fate);
    }

    /** Tells the data plane where an incarnation's ranks are, if that is known yet. */
    synchronized void route(long incarnation) {
        if (incarnation == placedIncarnation) {
            tiers.plane().route(incarnation, placement.nodes(), tiers.node());
        }
    }

    /** Asks the coordinator for an epoch. A stop that has not been served yet stands. */
    synchronized void request(boolean stop) {
        if (request == null || !request.stop()) {
            request = new JobReport.Request(ThreadLocalRandom.current().nextLong(1, Long.MAX_VALUE), stop);
            contact.changed();
        }
    }

    /** Null if the coordinator does not answer. */
    synchronized Errand.@Nullable Answer run(Errand errand) throws InterruptedException {
        errands.add(errand);
        contact.changed();
        try {
            await(() -> answers.containsKey(errand.id()) || contact.isHopeless(), ERRAND_PATIENCE);
            return answers.get(errand.id());
        } finally {
            errands.remove(errand);
            contact.changed();
        }
    }

    synchronized boolean isRequesting() {
        return request != null;
    }

    synchronized boolean usesVcs() {
        return sessions.values().stream().anyMatch(session -> session.isRunning() && session.member().messaging);
    }

    synchronized void add(Capture capture) {
        captures.add(capture);
    }

    /** Completes when the work on a rank's copy may begin. */
    CompletableFuture<?> muster(CutId cut) {
        return muster.arrive(cut, runningRanks);
    }

    synchronized void close(Capture capture) {
        if (captures.remove(capture)) {
            capture.close();
        }
    }

    /** Wakes whoever waits for this job's state, and has it reported. */
    synchronized void changed() {
        runningRanks = sessions.values().stream().filter(Session::isRunning).count();
        forecast();
        notifyAll();
        contact.changed();
    }

    /** Has the pool get ready for the next captures, at the cost of what jobs without ranks left in memory. */
    synchronized void forecast() {
        int wanted = 0;
        for (Session session : sessions.values()) {
            wanted += session.forecast();
        }
        var _ = sessions.isEmpty() ? jobsWithRanks.remove(name()) : jobsWithRanks.add(name());
        memory.makeRoom(ChunkPool.Use.CAPTURE, wanted, job -> !jobsWithRanks.contains(job));
    }

    synchronized JobReport report() {
        // Read before the images, so that a replication never looks done without its result.
        List<JobReport.Done> done = tasks.report();
        return new JobReport(
                name(),
                placement.version(),
                sessions.values().stream().map(Session::report).toList(),
                captures.stream().map(Capture::report).toList(),
                tiers.held().report(name()),
                done,
                Stream.concat(
                                captures.stream().map(Capture::writer),
                                sessions.values().stream().flatMap(session -> session.drafts.writers()))
                        .toList(),
                servers.stream()
                        .flatMap(server -> Stream.ofNullable(server.view.report()))
                        .toList(),
                List.copyOf(errands),
                request,
                memory.damage());
    }

    synchronized void reassure() {
        servers.forEach(CallServer::reassure);
    }

    synchronized boolean isCapturing() {
        return !captures.isEmpty();
    }

    synchronized boolean retireIfIdle() {
        boolean idle = sessions.isEmpty()
                && servers.isEmpty()
                && captures.isEmpty()
                && tasks.isIdle()
                && tiers.held().report(name()).isEmpty();
        if (idle) {
            memory.close();
        }
        return idle;
    }
}
