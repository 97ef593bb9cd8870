package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Job;
import dev.belay.system.lab.Puppet.Reply;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import org.junit.jupiter.api.Test;

/** What was saved comes back, and from the right epoch. */
class RestoreIT extends SystemTest {
    @Test
    void objectsAroundTheChunkSize() {
        withEdgeSizes(job.launch(a, b)).fresh().save(1, DURABLE).kill();

        // Swapped, so that the bytes have also crossed the fabric.
        withEdgeSizes(job.launch(b, a)).resume(1);
    }

    private static Ranks withEdgeSizes(Ranks ranks) {
        for (long bytes : new long[] {0, 1, MIB - 1, MIB, MIB + 1}) {
            ranks.protect("of-" + bytes, bytes);
        }
        return ranks;
    }

    @Test
    void anObjectPastTwoGibibytes() {
        long bytes = (1L << 31) + 1;
        job.launch(a).protect("huge", bytes).fresh().save(1, DURABLE).kill();

        job.launch(b).protect("huge", bytes).resume(1);
    }

    @Test
    void aRankThatProtectsNothing() {
        Ranks ranks = job.launch(a, b);
        ranks.get(0).ask("protect state 1000");
        ranks.fresh().save(5, COMMITTED).kill();

        ranks = job.launch(a, b);
        ranks.get(0).ask("protect state 1000");
        ranks.resume(5);
    }

    @Test
    void aJobThatNeverSavedIsFresh() {
        Ranks ranks = job.launch(a, b).protect("state", 1000).succeed("fill 7");
        assertThat(ranks.ask("restore")).containsOnly(new Reply(Reply.FRESH, "0"));
        ranks.verify(7).kill();

        job.launch(a, b).protect("state", 1000).fresh();
    }

    @Test
    void memoryMayChangeTheMomentTheCallReturns() {
        Ranks ranks = job.launch(a, b).protect("state", 64 * MIB).fresh();
        ranks.succeed("fill 3").succeed("churn 3");
        assertThat(ranks.ask("verify 3")).as("the state was overwritten").allMatch(wrong -> wrong.number() > 0);
        ranks.await(COMMITTED).kill();

        job.launch(a, b).protect("state", 64 * MIB).resume(3);
    }

    @Test
    void ranksKilledBeforeAnythingIsInTheStore() throws Exception {
        try (var _ = job.blockStore()) {
            Ranks ranks = job.launch(a, b).protect("state", 8 * MIB).fresh();
            ranks.succeed("fill 9").succeed("checkpoint 9").kill();

            job.launch(a, b).protect("state", 8 * MIB).resume(9);
            assertThat(job.restore().bytes().store()).isZero();
            assertThat(job.status().lastDurable()).isNull();
        }
    }

    @Test
    void aRegionOfAnotherSizeIsRefused() {
        job.launch(a).protect("state", 1000).fresh().save(1, COMMITTED).kill();

        Reply reply = job.launch(a).protect("state", 1001).get(0).ask("restore");
        assertThat(reply.code()).isEqualTo(Reply.MISMATCH);
        assertThat(reply.text()).contains("state", "1000", "1001");
    }

    @Test
    void startingOverHasToBeAskedFor() {
        job.launch(a, b).protect("state", 1000).fresh().save(1, DURABLE).kill();
        job.launch(a, b).protect("state", 1000).resume(1).kill();

        job.with("BELAY_FRESH", "1").launch(a, b).protect("state", 1000).fresh();
    }

    @Test
    void aCrashAfterADeliberateRollbackDoesNotUndoIt() {
        Ranks ranks = job.run(a, b);
        Epoch old = job.checkpoint(DURABLE);
        ranks.get(0).awaitProgress();
        Epoch abandoned = job.checkpoint(DURABLE);
        assertThat(abandoned.step()).isGreaterThan(old.step());

        api.restart(job.name(), old.epoch());
        assertThat(ranks.all())
                .allSatisfy(rank -> assertThat(rank.process().awaitLine("rolled back to "))
                        .isEqualTo(old.step().toString()));
        Job rolledBack = job.awaitIncarnationAfter(old.incarnation());
        assertThat(rolledBack.resumedFrom()).isEqualTo(old.epoch());
        assertThat(api.epoch(job.name(), abandoned.epoch()).abandoned()).isTrue();
        ranks.kill();

        job.launch(a, b).protect("state", 100_000).resume(old.step());
    }

    @Test
    void aJobThatIsNotRunningResumesWhereItWasPointed() {
        job.launch(a, b)
                .protect("state", 1000)
                .fresh()
                .save(1, DURABLE)
                .save(2, DURABLE)
                .kill();
        job.awaitState("failed");

        api.restart(job.name(), api.epochs(job.name()).getLast().epoch());

        job.launch(a, b).protect("state", 1000).resume(1);
    }
}
