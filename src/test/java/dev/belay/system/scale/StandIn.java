package dev.belay.system.scale;

import dev.belay.dataplane.vc.Tally;
import dev.belay.service.checkpoint.ChunkRef;
import dev.belay.service.checkpoint.CutId;
import dev.belay.service.checkpoint.ImageRef;
import dev.belay.service.checkpoint.Round;
import dev.belay.service.cluster.JobOrders;
import dev.belay.service.cluster.JobReport;
import dev.belay.service.cluster.NodeReport;
import dev.belay.service.cluster.Orders;
import dev.belay.service.cluster.RankReport;
import dev.belay.service.cluster.RestorePlan;
import dev.belay.service.cluster.Run;
import dev.belay.service.cluster.Task;
import dev.belay.service.cluster.Tokens;
import dev.belay.service.cluster.Wire;
import dev.belay.service.store.Stored;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.Collection;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Speaks as an agent does, report for report, for ranks whose captures, replicas and flushes take no time. */
final class StandIn implements AutoCloseable {
    static final int RANKS = 8;
    private static final Duration HEARTBEAT = Duration.ofSeconds(3);
    private static final ImageRef IMAGE = new ImageRef(List.of(new ChunkRef(1, 2, 3, 4096)), 1 << 30, 1);

    private final String path;
    private final String job;
    private final NodeReport.Identity identity;
    private final List<RankReport.Claim> claims;
    private final Line reports;
    private final Line polls;
    private final Semaphore news = new Semaphore(1);

    private final Map<CutId, JobReport.Held> held = new LinkedHashMap<>();
    private List<JobReport.Done> done = List.of();
    private Orders orders = new Orders(0, 0, 0, 0, Duration.ZERO, null, List.of());
    private long roster;
    private Run run;
    private CutId cut;
    private boolean open;
    private boolean sealed;

    StandIn(URI coordinator, String token, String store, String job, int index, int agents) throws IOException {
        String name = job + "-" + index;
        this.path = " /api/v1/agents/" + name;
        this.job = job;
        this.identity = new NodeReport.Identity(
                name, "rack-" + index % 25, "http://" + name, "sockets", "0".repeat(80) + name, store);
        this.claims = IntStream.range(RANKS * index, RANKS * (index + 1))
                .mapToObj(rank -> new RankReport.Claim(
                        rank, RANKS * agents, "launch", false, false, false, 1, Tokens.hash(token)))
                .toList();
        this.reports = new Line(coordinator, token);
        this.polls = new Line(coordinator, token);
        start(this::keepReporting);
    }

    private interface Loop {
        void run() throws IOException, InterruptedException;
    }

    /** It has heard the end of the last epoch. */
    synchronized boolean isAtRest() {
        return !open && done.isEmpty() && held.size() == 1 && run.base().sequence() == cut.serial();
    }

    @Override
    public void close() throws IOException {
        reports.close();
        polls.close();
    }

    private static void start(Loop loop) {
        Thread.startVirtualThread(() -> {
            try {
                loop.run();
            } catch (IOException | InterruptedException closed) {
                // The test is over, or fails for want of this agent.
            }
        });
    }

    private void keepReporting() throws IOException, InterruptedException {
        NodeReport sent = null;
        for (long serial = 1; ; serial++) {
            boolean changed = news.tryAcquire(HEARTBEAT.toMillis(), TimeUnit.MILLISECONDS);
            news.drainPermits();
            NodeReport report = report();
            if (!changed || !report.equals(sent)) {
                reports.ask("PUT" + path + "?serial=" + serial, Wire.MAPPER.writeValueAsBytes(report));
            }
            if (sent == null) {
                start(this::keepFollowing);
            }
            sent = report;
        }
    }

    private void keepFollowing() throws IOException {
        while (true) {
            byte[] body = polls.ask("GET" + path + "/orders?after=" + orders.version(), new byte[0]);
            if (body.length > 0) {
                obey(Wire.MAPPER.readValue(body, Orders.class));
                news.release();
            }
        }
    }

    private synchronized void obey(Orders next) {
        orders = next;
        roster = next.roster() == null ? roster : next.roster().version();
        for (JobOrders its : next.jobs()) {
            run = its.run();
            its.fates().forEach(this::hear);
            Run.Barrier barrier = run == null ? null : run.barrier();
            if (barrier != null && barrier.step() != null && (cut == null || cut.serial() != barrier.id())) {
                cut = new CutId(run.member().incarnation(), barrier.id());
                open = true;
                sealed = false;
            }
            done = its.tasks().stream().map(this::perform).toList();
        }
    }

    private void hear(JobOrders.Fate fate) {
        if (fate.cut().equals(cut) && open) {
            open = fate.state().isOpen();
            sealed |= fate.seal() != null;
            if (sealed) {
                hold(cut, claims.stream().map(RankReport.Claim::rank).toList());
            }
        }
        held.computeIfPresent(
                fate.cut(), (_, its) -> fate.keep() ? new JobReport.Held(its.cut(), fate.label(), its.images()) : null);
    }

    private JobReport.Done perform(Task task) {
        hold(task.cut(), task.images().keySet());
        String stem =
                "jobs/" + job + "/packs/" + task.cut() + ".t1." + HexFormat.of().toHexDigits(task.id());
        return new JobReport.Done(
                task.id(),
                task.kind() == Task.Kind.FLUSH ? new Stored(stem + ".map", List.of(stem + ".1.pack"), List.of()) : null,
                null,
                null);
    }

    private void hold(CutId of, Collection<Integer> ranks) {
        JobReport.Held before = held.getOrDefault(of, new JobReport.Held(of, null, Map.of()));
        var images = new TreeMap<>(before.images());
        ranks.forEach(rank -> images.put(rank, IMAGE));
        held.put(of, new JobReport.Held(of, before.label(), images));
    }

    private synchronized NodeReport report() {
        Run.Barrier barrier = run == null ? null : run.barrier();
        boolean started = run != null && run.restore() instanceof RestorePlan.Fresh;
        List<RankReport> ranks = claims.stream()
                .map(claim -> new RankReport(
                        claim.rank() + 1,
                        claim,
                        run == null ? null : run.member(),
                        started ? RankReport.Phase.RUNNING : RankReport.Phase.ATTACHED,
                        started,
                        new RankReport.Messaging(false, false, Set.of()),
                        barrier == null ? null : new RankReport.Armed(barrier.id(), 0, false),
                        null,
                        cut))
                .toList();
        List<JobReport.Capture> captures = claims.stream()
                .filter(_ -> open)
                .map(claim -> new JobReport.Capture(
                        cut, claim.rank(), 1, JobReport.Calls.NONE, Tally.NONE, sealed ? IMAGE : null, null, null))
                .toList();
        List<JobReport.Writer> writers = claims.stream()
                .filter(_ -> started)
                .map(claim -> new JobReport.Writer(
                        new Round(run.member().incarnation(), claim.rank(), cut == null ? 0 : cut.serial()),
                        run.base().sequence()))
                .toList();
        return new NodeReport(
                identity,
                orders.probe(),
                roster,
                false,
                new NodeReport.Pool(0, 1L << 36),
                null,
                List.of(new JobReport(
                        job,
                        0,
                        ranks,
                        captures,
                        List.copyOf(held.values()),
                        done,
                        writers,
                        List.of(),
                        List.of(),
                        null,
                        0)));
    }
}
