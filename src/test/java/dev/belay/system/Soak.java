package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Verification;
import dev.belay.system.lab.Footprint;
import dev.belay.system.lab.Hosts;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Three jobs on three hosts, under one fault after another. {@code make soak} runs this. */
class Soak {
    private static final Duration LENGTH = Duration.ofMinutes(Long.getLong("belay.minutes", 30));
    private static final int MIB = 1 << 20;

    /** Host a and the coordinator are never killed, so that a leak in them would show. */
    private enum Fault {
        RANK_KILLED,
        AGENT_KILLED,
        PARTITION,
        LOSS,
        DISK_FULL,
        STORE_FROZEN
    }

    @AutoClose
    private final Hosts hosts = new Hosts();

    private final Random random = new Random(Long.getLong("belay.seed", 1));
    private final Map<TestJob, Ranks> solvers = new LinkedHashMap<>();
    private final List<Puppet> players = new ArrayList<>();
    private final TestJob game = new TestJob(hosts.cluster(), "tokens").set("interval", "2s");

    @Test
    void nothingIsLostWrongStuckOrLeaked() throws Exception {
        for (String name : List.of("one", "two")) {
            TestJob job = new TestJob(hosts.cluster(), name).set("interval", "1s");
            solvers.put(job, launch(job).fresh().succeed("run 0"));
        }
        IntStream.range(0, Tokens.RANKS).forEach(rank -> players.add(player(rank)));
        requireProgress();
        Footprint early = null;
        long start = System.nanoTime();
        for (int round = 1; System.nanoTime() - start < LENGTH.toNanos(); round++) {
            Fault fault = Fault.values()[random.nextInt(Fault.values().length)];
            System.out.printf("Round %d, at %d s: %s%n", round, (System.nanoTime() - start) / 1_000_000_000, fault);
            try (var _ = strike(fault)) {
                // The fault's length is part of the input: some outlast a lease, and some do not.
                Thread.sleep(random.nextInt(500, 9000));
                if (random.nextInt(3) == 0) {
                    solvers.values().forEach(Ranks::kill);
                }
            }
            recover();
            requireProgress();
            if (early == null && System.nanoTime() - start > LENGTH.toNanos() / 3) {
                early = footprint();
            }
        }
        Footprint before = early;
        eventually().pollInterval(Duration.ofSeconds(2)).untilAsserted(() -> {
            Footprint late = footprint();
            System.out.printf("After a third: %s%nAt the end: %s%n", before, late);
            late.assertNoMoreThan(before, 6 * MIB);
            assertThat(late.privateBytes()).isLessThan(before.privateBytes() * 5 / 4);
        });
        for (TestJob job : solvers.keySet()) {
            assertThat(job.set("interval", "0s").verify()).isNotEmpty().allMatch(Verification.Checked::whole);
        }
    }

    private AutoCloseable strike(Fault fault) {
        String victim = random.nextBoolean() ? "b" : "c";
        return switch (fault) {
            case RANK_KILLED -> {
                solvers.values()
                        .forEach(ranks -> ranks.get(random.nextInt(2)).process().kill());
                players.get(random.nextInt(Tokens.RANKS)).process().kill();
                yield () -> {};
            }
            case AGENT_KILLED -> hosts.kill(victim);
            case PARTITION -> hosts.lose(victim, 100);
            case LOSS -> hosts.lose(victim, 10);
            case DISK_FULL -> hosts.fillStore();
            case STORE_FROZEN -> hosts.freezeStore();
        };
    }

    /** Only a job that has lost a rank is launched again. The others must go on by themselves. */
    private void recover() {
        eventually()
                .until(() -> hosts.cluster().api().nodes().stream()
                        .allMatch(node -> node.state().equals("up")));
        solvers.replaceAll((job, ranks) -> {
            if (ranks.all().stream().allMatch(rank -> rank.process().alive())) {
                return ranks;
            }
            long committed = job.status().lastCommitted().step();
            ranks.all().forEach(Soak::requireNoComplaint);
            ranks.kill();
            Ranks next = launch(job);
            long step = next.restore();
            assertThat(step).as("the step that %s restored", job.name()).isGreaterThanOrEqualTo(committed);
            return next.verify(step).succeed("run " + step);
        });
        for (int rank = 0; rank < Tokens.RANKS; rank++) {
            if (!players.get(rank).process().alive()) {
                requireNoComplaint(players.get(rank));
                players.set(rank, player(rank));
            }
        }
    }

    private static void requireNoComplaint(Puppet rank) {
        assertThat(rank.process().output()).doesNotContain("is wrong", "that was due");
    }

    private void requireProgress() {
        for (TestJob job :
                Stream.concat(solvers.keySet().stream(), Stream.of(game)).toList()) {
            job.awaitState("running");
            long newest = hosts.cluster().api().epochs(job.name()).stream()
                    .mapToLong(Epoch::epoch)
                    .max()
                    .orElse(0);
            eventually()
                    .pollInterval(Duration.ofMillis(250))
                    .until(
                            job::status,
                            now -> now.lastDurable() != null
                                    && now.lastDurable().epoch() > newest);
        }
        new Tokens(new Ranks(players)).audit();
    }

    private Ranks launch(TestJob job) {
        return job.launch(hosts.node("a"), hosts.node(random.nextBoolean() ? "b" : "c"))
                .protect("fixed", 8 * MIB)
                .protect("state", 50_000);
    }

    private Puppet player(int rank) {
        return game.start(
                hosts.node(List.of("a", "b", "c").get(rank % 3)), rank, Tokens.RANKS, "nice", Lab.program("tokens"), 1);
    }

    private Footprint footprint() {
        return Footprint.of(
                hosts.cluster(),
                hosts.cluster().coordinator().process(),
                hosts.node("a").process());
    }
}
