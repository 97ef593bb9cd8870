package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Job;
import dev.belay.system.lab.Puppet;
import dev.belay.system.lab.Puppet.Reply;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import org.junit.jupiter.api.Test;

/** Who may take a place in a job, and what becomes of the job when a rank leaves. */
class AttachIT extends SystemTest {
    @Test
    void aRankThatIsTakenIsRefusedByName() {
        job.run(a, b);

        assertThat(refusal(job.puppet(b, 1, 2))).contains(job.name()).containsIgnoringCase("rank 1");
        assertThat(refusal(job.puppet(a, 1, 2))).contains(job.name()).containsIgnoringCase("rank 1");
        job.checkpoint(COMMITTED);
    }

    @Test
    void anotherRankCountIsRefusedByName() {
        assertThat(job.puppet(a, 0, 17).ask("attach 0").code()).isEqualTo(Reply.OK);

        assertThat(refusal(job.puppet(b, 1, 23))).contains(job.name(), "17", "23");
    }

    @Test
    void aSecondLaunchIsRefusedWhileTheFirstLives() {
        job.run(a, b);

        assertThat(refusal(job.with("BELAY_LAUNCH", "another").puppet(a, 0, 2))).contains(job.name(), "launch");
        job.checkpoint(COMMITTED);
    }

    @Test
    void aWrongTokenIsRefused() {
        assertThat(refusal(job.with("BELAY_TOKEN", "wrong").puppet(a, 0, 1))).containsIgnoringCase("token");
    }

    @Test
    void aDeathEndsALockstepJob() {
        Ranks ranks = job.run(a, b);

        ranks.get(1).process().kill();

        assertThat(ranks.get(0).process().awaitLine("error ")).startsWith(Reply.ENDED + ":");
        job.awaitState("failed");
        assertThat(job.status().cause()).containsIgnoringCase("rank 1");
    }

    @Test
    void aJobWhoseRanksAllDetachHasFinished() {
        Ranks ranks = job.run(a, b);
        assertThat(job.status().seats()).extracting(Job.Seat::node).containsExactly("a", "b");

        ranks.succeed("detach");

        job.awaitState("finished");
    }

    private static String refusal(Puppet rank) {
        Reply reply = rank.ask("attach 0");
        assertThat(reply.code()).as(reply.text()).isEqualTo(Reply.REFUSED);
        return reply.text();
    }
}
