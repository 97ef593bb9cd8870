package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.system.lab.Puppet.Reply;
import dev.belay.system.lab.Ranks;
import dev.belay.system.lab.SystemTest;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** VCs at the edges of a rank's life. */
class MessagesIT extends SystemTest {
    private static Reply got(long number) {
        return new Reply(Reply.OK, Long.toString(number));
    }

    @Test
    void whatARankSentJustBeforeItFinishedArrivesAndThenNamingItIsAnError() {
        Ranks ranks = job.launch(a, b, b).fresh();

        ranks.get(0).process().tell("send 1 41\nsend 1 42\ndetach");
        assertThat(ranks.get(0).process().awaitExit()).isZero();

        assertThat(List.of(ranks.get(1).ask("recv 0"), ranks.get(1).ask("recv 0")))
                .containsExactly(got(41), got(42));
        for (Reply reply : List.of(ranks.get(1).ask("recv 0"), ranks.get(2).ask("recv 0"))) {
            assertThat(reply)
                    .isEqualTo(new Reply(Reply.UNREACHABLE, "cannot receive from rank 0: it has left the job"));
        }
        eventually().until(() -> ranks.get(2).ask("send 0 1").code() == Reply.UNREACHABLE);
        assertThat(ranks.get(2).ask("send 1 7").code()).isEqualTo(Reply.OK);
        assertThat(ranks.get(1).ask("recv 2")).isEqualTo(got(7));
        assertThat(job.status().incarnation()).isEqualTo(1);
    }

    @Test
    void aMessageOnAVcOpenedJustBeforeTheCutSurvivesTwoRestartsUnread() {
        Ranks ranks = job.launch(a, b).fresh();
        ranks.get(0).process().tell("send 1 5\ncheckpoint 1\nsend 1 6");
        IntStream.range(0, 3)
                .forEach(_ -> assertThat(ranks.get(0).reply().code()).isEqualTo(Reply.OK));
        assertThat(ranks.get(1).ask("checkpoint 1").code()).isEqualTo(Reply.OK);
        ranks.await(COMMITTED).kill();

        job.launch(b, a).resume(1).save(2, COMMITTED).kill();
        Ranks last = job.launch(a, a).resume(2);

        assertThat(last.get(0).ask("send 1 7").code()).isEqualTo(Reply.OK);
        assertThat(List.of(last.get(1).ask("recv 0"), last.get(1).ask("recv 0")))
                .containsExactly(got(5), got(7));
    }
}
