package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static dev.belay.system.lab.Puppet.Reply.DUE;
import static dev.belay.system.lab.Puppet.Reply.FAILED;
import static dev.belay.system.lab.Puppet.Reply.FRESH;
import static dev.belay.system.lab.Puppet.Reply.INVALID;
import static dev.belay.system.lab.Puppet.Reply.MISMATCH;
import static dev.belay.system.lab.Puppet.Reply.NOT_FOUND;
import static dev.belay.system.lab.Puppet.Reply.REFUSED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Regions that come and go, streams, and the reading of saved objects. */
class ObjectsIT extends SystemTest {
    @Test
    void eachEpochRestoresItsOwnRegionsAndTellsTheirSizesFirst() {
        Ranks ranks = job.launch(a, b).refuse("size 0 grown", FRESH);
        ranks.protect("grown", 1000)
                .protect("shrunk", 3 * MIB)
                .protect("dropped", 7)
                .fresh()
                .save(1, DURABLE);
        ranks.protect("grown", 2 * MIB + 1)
                .protect("shrunk", 9)
                .succeed("unprotect dropped")
                .protect("added", 77);
        ranks.refuse("unprotect dropped", NOT_FOUND, "dropped").save(2, DURABLE).kill();

        ranks = job.launch(b, a)
                .expect("list 1", 3)
                .expect("size 0 grown", 2 * MIB + 1)
                .expect("size 1 shrunk", 9);
        ranks.refuse("size 0 dropped", NOT_FOUND, "dropped", "epoch 2");
        ranks.protect("added", 77)
                .protect("shrunk", 9)
                .protect("grown", 2 * MIB + 1)
                .resume(2)
                .kill();

        job.awaitState("failed");
        api.restart(job.name(), 1L);
        ranks = job.launch(a, a).expect("saved", 1).expect("size 0 grown", 1000).expect("size 1 dropped", 7);
        ranks.protect("grown", 1000)
                .protect("shrunk", 3 * MIB)
                .protect("dropped", 7)
                .resume(1);
    }

    @Test
    void theBufferThatIsCurrentIsTheOneSaved() {
        Ranks ranks = job.launch(a).succeed("swapped grid " + (MIB + 8)).fresh();
        for (int step = 1; step <= 3; step++) {
            ranks.save(step, COMMITTED).expect("read 0 " + step + " 4096", 0);
        }
        ranks.succeed("fill 4").resume(3).succeed("run 4");

        long step = job.checkpoint(COMMITTED).step();
        job.reader(b, 0).expect("read 0 " + step + " 65536", 0);
    }

    @Test
    void threeRanksCannotRestoreWhatFourSavedButCanReadAllOfIt() {
        job.launch(a, a, b, b)
                .protect("part", MIB + 5)
                .fresh()
                .save(1, COMMITTED)
                .kill();

        Ranks ranks = job.launch(b, a, b).protect("part", MIB + 5).refuse("restore", MISMATCH, "4 ranks", "3");
        for (int saved = 0; saved < 4; saved++) {
            ranks.expect("read " + saved + " 1 " + 2 * MIB, 0);
        }
        ranks.refuse("list 4", NOT_FOUND, "4 ranks").save(2, COMMITTED).refuse("list 3", NOT_FOUND, "3 ranks");
    }

    @Test
    void streamsOfEveryLengthComeBackHoweverTheyAreWrittenAndRead() {
        Ranks ranks = job.launch(a, b).protect("region", 100).fresh();
        long[] lengths = {0, 1, MIB - 1, MIB, MIB + 1, 700_000, 700_001, 40 * MIB + 3};
        for (int i = 0; i < lengths.length; i++) {
            ranks.succeed("stream o" + i + " " + lengths[i] + " 1 " + (i % 2 == 0 ? 3 * MIB : 4096));
        }
        ranks.save(1, COMMITTED).kill();

        ranks = job.launch(b, a).protect("region", 100).resume(1).expect("list 0", lengths.length + 1);
        for (int i = 0; i < lengths.length; i++) {
            ranks.expect("size 1 o" + i, lengths[i]);
        }
        ranks.expect("read 0 1 1000", 0).expect("read 1 1 " + 5 * MIB, 0);
        ranks.expect("peek 1 o7 " + 33 * MIB + " 1", 0).expect("peek 1 o7 8 1", 0);
        ranks.refuse("peek 1 o3 " + MIB + " 1", INVALID, "o3", "which has " + MIB);

        ranks.succeed("stream other 5 2 8")
                .save(2, COMMITTED)
                .expect("list 0", 2)
                .expect("read 0 2 8", 0);
    }

    @Test
    void manyWritersAtOnceAreAggregated() {
        Ranks ranks = job.launch(a, a).fresh();
        ranks.succeed("streams 8 2 " + (2 * MIB + 4096) + " 1").save(1, DURABLE).expect("read 1 1 " + MIB, 0);
        ranks.succeed("streams 4 8000 1024 2")
                .save(2, DURABLE)
                .expect("list 1", 32_000)
                .expect("read 0 2 1024", 0);

        assertThat(job.stored("packs", ""))
                .as("a pack and a map for each epoch")
                .hasSize(4);
    }

    @Test
    void aRankWithStreamsAnswersARequestWhenItIsToldThatOneIsDue() {
        Ranks ranks = job.launch(a, b).fresh().succeed("stream state 3000 1 8").save(1, COMMITTED);

        Epoch requested = api.checkpoint(job.name());
        eventually()
                .until(() -> api.epoch(job.name(), requested.epoch()).state().equals("capturing"));
        ranks.refuse("due 2", DUE);
        ranks.get(0).ask("stream state 3000 2 8");
        ranks.get(1).ask("stream state 5000 2 8");
        ranks.succeed("checkpoint 2").await(COMMITTED).succeed("due 3");
        assertThat(job.settle(requested, COMMITTED).step()).isEqualTo(2);

        Epoch unanswered = api.checkpoint(job.name());
        eventually()
                .until(() -> api.epoch(job.name(), unanswered.epoch()).state().equals("capturing"));
        ranks.succeed("safepoint 4");
        assertThat(job.settle(unanswered, COMMITTED).cause()).contains("keeps state in streams", "belay_due");
        ranks.expect("saved", requested.epoch()).expect("read 1 2 4096", 0);

        ranks.succeed("stream state 3000 5 8").save(5, COMMITTED);
    }

    @Test
    void aStreamThatIsNotWholeIsNeverSaved() {
        Ranks ranks = job.launch(a).protect("region", 10).fresh().succeed("begin half");
        ranks.refuse("stream half 1 1 8", INVALID, "'half' already");
        ranks.refuse("checkpoint 1", INVALID, "1 streams open")
                .succeed("abandon")
                .succeed("checkpoint 1");
        ranks.refuse("wait 1", FAILED, "abandoned its stream 'half'");

        ranks.succeed("stream region 1 2 8").succeed("checkpoint 2").refuse("wait 1", FAILED, "both named 'region'");
        ranks.refuse("saved", FRESH)
                .succeed("stream half 9 3 8")
                .save(3, COMMITTED)
                .expect("read 0 3 8", 0);
    }

    @Test
    void anEpochThatIsBeingReadOutlastsRetentionAndDeletion() {
        Ranks ranks =
                job.set("keep", 1).launch(a).protect("state", 3 * MIB).fresh().save(1, DURABLE);
        Ranks reader = job.reader(b, 0).expect("saved", 1);

        ranks.save(2, DURABLE).save(3, DURABLE);
        assertThat(api.deleteEpoch(job.name(), 1)).as("gone at once").isFalse();
        reader.expect("read 0 1 4096", 0)
                .refuse("checkpoint 4", INVALID, "only read")
                .kill();

        eventually().untilAsserted(() -> assertThat(job.storedBytes()).isLessThan(4 * MIB));
        assertThat(job.durable()).containsExactly(3L);
    }

    @Test
    void aReaderIsToldWhatIsNotThereAndNeedsAToken() {
        new Ranks(List.of(job.puppet(a, 0, 1))).refuse("open 0", NOT_FOUND, job.name(), "no such job");
        job.set("keep", 2);
        new Ranks(List.of(job.puppet(a, 0, 1)))
                .refuse("open 0", NOT_FOUND, "no checkpoint")
                .refuse("open 9", NOT_FOUND, "no epoch 9");
        new Ranks(List.of(job.with("BELAY_TOKEN", "wrong").puppet(a, 0, 1))).refuse("open 0", REFUSED, "token");
    }
}
