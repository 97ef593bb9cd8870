package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Puppet.Reply;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.TestJob;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Ranks whose libbelay has the address, leak and undefined-behaviour sanitizers. Any finding fails their exit. */
class SanitizerIT {
    private static final int RESTART = 3;
    private static final int TOO_SMALL = -8;
    private static final Reply RIGHT = new Reply(Reply.OK, "0");

    private static Lab lab;

    @BeforeAll
    static void start() {
        lab = new Lab("sanitizer", "--memory", "64MB", "--belay.lease=4s").startNodes("a", "b");
    }

    @AfterAll
    static void stop() {
        lab.close();
    }

    @Test
    void checkpointsRestoresAndRollsBackAcrossItsAgentsRestart() {
        try (TestJob job = lab.job("puppets")) {
            Ranks ranks = launch(job, "puppet", "a", "b").succeed("attach 0");
            ranks.protect("empty", 0).protect("odd", 4097).fresh().save(1, COMMITTED);
            // More than the pool holds, and then little again.
            ranks.protect("odd", 80 << 20).save(2, DURABLE);
            ranks.protect("odd", (1 << 20) + 1).succeed("unprotect empty").succeed("swapped both 100");
            ranks.succeed("streams 3 20 300000 3")
                    .save(3, DURABLE)
                    .expect("read 0 3 4096", 0)
                    .expect("read 1 3 2000000", 0);
            ranks.succeed("begin half")
                    .succeed("abandon")
                    .succeed("checkpoint 3")
                    .save(3, DURABLE)
                    .succeed("run 4");

            lab.node("b").process().kill();
            ranks.get(1).awaitProgress();
            lab.startNodes("b");
            long step = job.checkpoint(DURABLE).step();

            lab.api().restart(job.name(), null);
            ranks.all()
                    .forEach(rank -> assertThat(rank.process().awaitLine("rolled back to "))
                            .isEqualTo("" + step));
            finish(ranks);
        }
    }

    @Test
    void sendsAndReceivesEverySizeAndGetsThoseInFlightBackAfterARollBack() {
        try (TestJob job = lab.job("couriers")) {
            Ranks ranks = launch(job, "courier", "a", "a", "b").fresh();
            // Enough in all to go round the ring.
            for (int bytes : new int[] {0, 1, 3, 65_535, 65_536, 65_533, 65_534, 65_531, 65_537, 17 << 20}) {
                for (int to = 1; to <= 2; to++) {
                    assertThat(ranks.get(0).ask("send " + to + " " + bytes)).isEqualTo(RIGHT);
                    assertThat(ranks.get(to).ask("recv 0 " + bytes)).isEqualTo(RIGHT);
                }
            }

            Puppet receiver = ranks.get(2);
            List<Integer> inFlight = List.of(5, 300_001);
            inFlight.forEach(
                    bytes -> assertThat(ranks.get(0).ask("send 2 " + bytes)).isEqualTo(RIGHT));
            ranks.succeed("checkpoint 1").await(DURABLE);
            assertThat(receiver.ask("recv 0 4").code()).isEqualTo(TOO_SMALL);
            assertThat(receiver.ask("recv 0 5")).isEqualTo(RIGHT);

            lab.api().restart(job.name(), null);
            ranks.all()
                    .forEach(rank ->
                            eventually().until(() -> rank.ask("safepoint 2").code() == RESTART));
            assertThat(ranks.restore()).isOne();
            inFlight.forEach(
                    bytes -> assertThat(receiver.ask("recv -1 " + bytes)).isEqualTo(RIGHT));
            finish(ranks);
        }
    }

    @Test
    void aLeakWouldBeFound() {
        try (TestJob job = lab.job("leak")) {
            Puppet rank = launch(job, "courier", "a").fresh().get(0);
            rank.ask("leak");
            rank.ask("detach");
            assertThat(rank.process().awaitExit()).isNotZero();
            assertThat(rank.process().output()).contains("LeakSanitizer: detected memory leaks");
        }
    }

    private static Ranks launch(TestJob job, String program, String... nodes) {
        return new Ranks(IntStream.range(0, nodes.length)
                .mapToObj(rank ->
                        job.start(lab.node(nodes[rank]), rank, nodes.length, Lab.program("sanitized/" + program)))
                .toList());
    }

    private static void finish(Ranks ranks) {
        ranks.succeed("detach").all().forEach(rank -> rank.process().awaitSuccess());
    }
}
