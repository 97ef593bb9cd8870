package dev.belay.system.lab;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.api.Migration;
import dev.belay.cli.api.Verification;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A job as its operator sees it. Closing it kills its ranks and deletes it. */
public final class TestJob implements AutoCloseable {
    private final LocalCluster cluster;
    private final String name;
    private final List<Child> processes = new ArrayList<>();
    private final Map<String, String> variables = new HashMap<>();
    private int launches;

    public TestJob(LocalCluster cluster, String name) {
        this.cluster = cluster;
        this.name = name;
    }

    public String name() {
        return name;
    }

    /** Sets {@code mode}, {@code interval}, {@code timeout} {@code keep} or {@code replicas}. */
    public TestJob set(String setting, Object value) {
        if (exists()) {
            api().updateJob(name, Map.of(setting, value));
        } else {
            api().createJob(Map.of("name", name, setting, value));
        }
        return this;
    }

    /** Sets an environment variable for the ranks that are started from now on. */
    public TestJob with(String variable, String value) {
        variables.put(variable, value);
        return this;
    }

    /** A new launch of puppets, rank {@code i} on {@code nodes[i]}, attached. */
    public Ranks launch(Server... nodes) {
        launches++;
        var ranks = new Ranks(IntStream.range(0, nodes.length)
                .mapToObj(rank -> puppet(nodes[rank], rank, nodes.length))
                .toList());
        ranks.succeed("attach 0");
        return ranks;
    }

    /** A new launch of puppets with a little state, which restore it and run as a job does. */
    public Ranks run(Server... nodes) {
        Ranks ranks = launch(nodes).protect("state", 100_000);
        long step = ranks.restore();
        if (step != Ranks.FRESH) {
            ranks.verify(step);
        }
        ranks.succeed("run " + Math.max(step, 0));
        awaitState("running");
        return ranks;
    }

    /** A new launch of any program, rank {@code i} on node {@code i}. */
    public List<Child> launchProgram(List<Server> nodes, Object... command) {
        launches++;
        return IntStream.range(0, nodes.size())
                .mapToObj(rank ->
                        start(nodes.get(rank), rank, nodes.size(), command).process())
                .toList();
    }

    /** Starts processes that wait to take over from a rank, and waits until they do. */
    public List<Puppet> spares(Server node, int count, Object... command) {
        variables.put("BELAY_SPARE", "1");
        List<Puppet> spares =
                Stream.generate(() -> start(node, 0, 1, command)).limit(count).toList();
        variables.remove("BELAY_SPARE");
        eventually().until(() -> status().spares() == count);
        return spares;
    }

    public Migration migrate(Server from) {
        return api().await(api().migrate(name, from.name(), null), Lab.PATIENCE);
    }

    /** Starts a program in a folder, on a node. It gets no rank from its environment. */
    public Child startIn(Path folder, Server node, Object... command) {
        var environment = new HashMap<>(variables);
        environment.putAll(
                Map.of("BELAY_HOME", node.home().toString(), "BELAY_TOKEN", cluster.token(), "BELAY_JOB", name));
        return start(
                "program",
                environment,
                Stream.concat(Stream.of("env", "-C", folder), Stream.of(command))
                        .toArray());
    }

    /** Starts {@code belay run} for this job. */
    public Child belayRun(Path folder, Server node, Object... arguments) {
        return startIn(
                folder,
                node,
                Stream.concat(Stream.of(cluster.distribution().launcher(), "run", "--job", name), Stream.of(arguments))
                        .toArray());
    }

    /** A puppet that has opened a checkpoint from outside the job. */
    public Ranks reader(Server node, long epoch) {
        return new Ranks(List.of(puppet(node, 0, 1))).succeed("open " + epoch);
    }

    /** One more puppet of the current launch, not yet attached. */
    public Puppet puppet(Server node, int rank, int ranks) {
        return start(node, rank, ranks, Lab.program("puppet"));
    }

    /** One more process of the current launch. */
    public Puppet start(Server node, int rank, int ranks, Object... command) {
        var environment = cluster.rankEnvironment(node, name, "launch-" + launches, rank, ranks);
        environment.putAll(variables);
        return new Puppet(cluster, start("rank-" + rank, environment, command));
    }

    /** Any process that is to end with the job. */
    public Child start(String role, Map<String, String> environment, Object... command) {
        Child child = cluster.start(name + "-" + role, environment, command);
        processes.add(child);
        return child;
    }

    public Job status() {
        return api().job(name);
    }

    public void awaitState(String state) {
        eventually()
                .ignoreExceptions()
                .untilAsserted(
                        () -> assertThat(status().state()).as("%s", status()).isEqualTo(state));
    }

    /** Waits until a later incarnation than this one runs. */
    public Job awaitIncarnationAfter(long incarnation) {
        return eventually().until(this::status, job -> job.running() && job.incarnation() > incarnation);
    }

    /** The restore of the current incarnation, once all its ranks are through it. */
    public Job.Restore restore() {
        awaitState("running");
        return status().restore();
    }

    /** Takes a checkpoint by REST, which must reach the level. */
    public Epoch checkpoint(Level level) {
        Epoch epoch = settle(api().checkpoint(name), level);
        assertThat(epoch.reached(level)).as("%s is %s", epoch, level).isTrue();
        return epoch;
    }

    /** Waits until the epoch has reached the level, or never will. */
    public Epoch settle(Epoch epoch, Level level) {
        return api().await(epoch, level, Lab.PATIENCE);
    }

    /** Makes the job's flushes fail until the result is closed. Call it before the first. */
    public AutoCloseable blockStore() throws IOException {
        Path packs = Files.createFile(Files.createDirectories(storeDirectory()).resolve("packs"));
        return () -> Files.delete(packs);
    }

    /** Saves a checkpoint, and waits until it is both in the partners' memory and in the store. */
    public Ranks saveToEveryTier(Ranks ranks, long step) {
        ranks.save(step, Level.DURABLE);
        eventually().until(() -> status().lastDurable().copies() > 1);
        return ranks;
    }

    public Path storeDirectory() {
        return cluster.store(name);
    }

    /** The job's files in one folder of the store, oldest first. */
    public List<Path> stored(String folder, String suffix) {
        File[] files = Objects.requireNonNullElse(
                storeDirectory().resolve(folder).toFile().listFiles(), new File[0]);
        return Stream.of(files)
                .filter(file -> file.getName().endsWith(suffix))
                .map(file -> Map.entry(file.toPath(), file.lastModified()))
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
    }

    /** The size of its packs and maps, finished or not. */
    public long storedBytes() {
        return stored("packs", "").stream()
                .mapToLong(file -> file.toFile().length())
                .sum();
    }

    /** Has every copy read, and gives what was found, newest epoch first. */
    public List<Verification.Checked> verify() {
        api().verify(name);
        return awaitVerification();
    }

    /** Waits for a verification, whoever has begun it. */
    public List<Verification.Checked> awaitVerification() {
        return eventually()
                .ignoreExceptions()
                .until(() -> api().awaitVerification(name, Lab.PATIENCE), Verification::done)
                .epochs();
    }

    /** The numbers of the epochs that are durable, newest first. */
    public List<Long> durable() {
        return api().epochs(name).stream()
                .filter(epoch -> epoch.reached(Level.DURABLE))
                .map(Epoch::epoch)
                .toList();
    }

    @Override
    public void close() {
        processes.forEach(Child::kill);
        if (exists()) {
            eventually().until(this::status, job -> !job.live() || job.attached() == 0);
            api().deleteJob(name);
        }
    }

    private boolean exists() {
        return api().jobs().stream().anyMatch(job -> job.name().equals(name));
    }

    private Api api() {
        return cluster.api();
    }
}
