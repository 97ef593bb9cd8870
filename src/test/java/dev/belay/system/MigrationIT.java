package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.api.Migration;
import dev.belay.cli.local.Child;
import dev.belay.cli.local.Server;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ranks move to spares under a running job. */
class MigrationIT extends SystemTest {
    @Test
    void ranksMoveInMidTrafficWithNoMessageLostAndNoRollBack() {
        var puppets = new ArrayList<Puppet>();
        IntStream.range(0, 4)
                .forEach(rank -> puppets.add(job.start(rank < 2 ? a : b, rank, 4, Lab.program("tokens"), 7)));
        Tokens tokens = new Tokens(new Ranks(puppets));
        job.awaitState("running");
        tokens.awaitTraffic();

        // Then all four move at once, and then half of them at most have not moved before.
        for (Server from : List.of(a, b, a)) {
            List<Puppet> spares = job.spares(from.equals(a) ? b : a, ranksOn(from), Lab.program("tokens"), 7);
            Migration done = job.migrate(from);
            assertThat(done.state()).as("%s", done).isEqualTo("done");
            for (Job.Seat seat : job.status().seats()) {
                spares.stream()
                        .filter(spare -> spare.process().handle().pid() == seat.pid())
                        .findFirst()
                        .ifPresent(spare -> assertThat(puppets.set(seat.rank(), spare)
                                        .process()
                                        .awaitExit())
                                .isEqualTo(75));
            }
            tokens.awaitTraffic();
            job.checkpoint(Level.COMMITTED);
            tokens.audit();
        }
        assertThat(job.status().incarnation()).isOne();
        api.restart(job.name(), null);
        job.awaitIncarnationAfter(1);
        tokens.audit();
    }

    @Test
    void theCommandMovesALockstepRankFromMemory() {
        Ranks ranks = job.run(a, b);
        Puppet spare = puppetSpare(b);
        Child command = lab.belay("migrate", job.name(), "--from", "a", "--to", "b");
        Ranks heir = new Ranks(List.of(spare));
        assertThat(spare.reply().code()).isZero();
        double fromStore = restoredFromStore();
        long step = heir.protect("state", 100_000).restore();
        heir.verify(step).succeed("run " + step);

        command.awaitSuccess();
        assertThat(command.output()).contains("Rank 0 is on node b");
        assertThat(ranks.get(0).process().awaitLine("stopped at ")).isEqualTo(Long.toString(step));
        assertThat(restoredFromStore()).isEqualTo(fromStore);
        assertThat(job.checkpoint(Level.DURABLE).incarnation()).isOne();
    }

    @Test
    void ifTheSpareDiesTheRanksRunOnWhereTheyWere() {
        Ranks ranks = job.run(a, b);
        Puppet spare = puppetSpare(b);
        Migration begun = api.migrate(job.name(), "a", null);
        assertThat(spare.reply().code()).isZero();
        // A region of another size is found out only once rank 0 has captured and is waiting.
        new Ranks(List.of(spare)).protect("state", 1).refuse("restore", Puppet.Reply.MISMATCH);
        ranks.get(1).awaitProgress();
        spare.process().kill();

        assertThat(api.await(begun, Lab.PATIENCE).cause()).contains("the spare for rank 0 on node b is gone");
        ranks.get(0).awaitProgress();
        assertThat(job.checkpoint(Level.COMMITTED).incarnation()).isOne();
    }

    @Test
    void aMovedRanksOwnCheckpointsStayInStepWithTheOthers() {
        Ranks ranks = job.launch(a, b).protect("state", 1000).fresh().save(1, Level.COMMITTED);
        Puppet spare = puppetSpare(b);
        Migration begun = api.migrate(job.name(), "a", null);
        assertThat(spare.reply().code()).isZero();
        new Ranks(List.of(spare)).protect("state", 1000);
        spare.process().tell("restore");
        eventually()
                .until(
                        () -> api.epochs(job.name()).getFirst(),
                        epoch -> epoch.trigger().equals("migration")
                                && epoch.state().equals("capturing"));
        ranks.succeed("fill 2").ask("checkpoint 2");
        assertThat(spare.reply().number()).isEqualTo(2);
        assertThat(api.await(begun, Lab.PATIENCE).done()).isTrue();

        // It makes the call again in which the process before it was moved.
        new Ranks(List.of(spare)).verify(2).succeed("checkpoint 2").await(Level.DURABLE);
        new Ranks(List.of(spare, ranks.get(1))).save(3, Level.DURABLE);
        assertThat(api.epochs(job.name())).noneMatch(epoch -> epoch.state().equals("failed"));
    }

    @Test
    void tooFewSparesAreRefusedWithTheCure() {
        job.run(a, a);
        puppetSpare(b);
        Child command = lab.belay("migrate", job.name(), "--from", "a");
        assertThat(command.awaitExit()).isEqualTo(6);
        assertThat(command.output()).contains("has 2 of its ranks, and 1 spares wait", "belay run --spare");
    }

    private int ranksOn(Server node) {
        return (int) job.status().seats().stream()
                .filter(seat -> seat.node().equals(node.name()))
                .count();
    }

    private double restoredFromStore() {
        return Meters.of(lab.cluster(), b).sum("belay_tier_bytes_total", "tier=store", "direction=restored");
    }

    /** Its attach is answered once it is given a rank. */
    private Puppet puppetSpare(Server node) {
        Puppet spare = job.puppet(node, 0, 1);
        spare.process().tell("attach 2");
        eventually().until(() -> job.status().spares() == 1);
        return spare;
    }
}
