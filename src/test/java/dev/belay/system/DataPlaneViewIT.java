package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Api;
import dev.belay.cli.api.Finding;
import dev.belay.cli.api.Plane;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Meters;
import dev.belay.system.lab.SystemTest;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What an operator sees of the data plane. */
class DataPlaneViewIT extends SystemTest {
    private Child doctor(Path home, Object... arguments) {
        var all = new ArrayList<Object>(List.of(lab.cluster().distribution().launcher(), "doctor"));
        all.addAll(List.of(arguments));
        return job.start(
                "doctor",
                Map.of(
                        "BELAY_HOME",
                        home.toString(),
                        "BELAY_TOKEN",
                        lab.cluster().token()),
                all.toArray());
    }

    @Test
    void aNodeShowsItsWindowsQueuesAndVcsForEachPeer() {
        job.start(a, 0, 2, Lab.program("tokens"), 1);
        job.start(b, 1, 2, Lab.program("tokens"), 1);
        job.awaitState("running");
        job.checkpoint(COMMITTED);

        eventually().untilAsserted(() -> {
            Plane.Peer peer = api.node("a").dataPlane().peers().get("b");
            assertThat(peer.liveRails()).isEqualTo(1);
            assertThat(peer.traffic().vcs()).containsEntry("connected", 1).containsEntry("error", 0);
            assertThat(peer.traffic().queues().get("send_window").highWater()).isPositive();
            assertThat(peer.traffic().roundTripMicros()).isPositive();
        });
        Child all = lab.belay("status");
        Child one = lab.belay("status", "--node", "b");
        List.of(all, one).forEach(Child::awaitSuccess);
        assertThat(all.output())
                .containsPattern("(?m)^a +b +1/1 .* 1 connected")
                .containsPattern("(?m)^b +a +1/1 ");
        assertThat(one.output())
                .containsPattern("(?m)^unacked queue +\\d+ +[1-9]")
                .doesNotContainPattern("(?m)^a +b ");
    }

    @Test
    void theDoctorReadsFromEachPeer() {
        double reads = Meters.of(lab.cluster(), a).sum("belay_dataplane_reads_total");

        Child doctor = doctor(a.home());
        Child remote = lab.belay("doctor", "--node", "b", "--json");

        List.of(doctor, remote).forEach(Child::awaitSuccess);
        assertThat(doctor.output())
                .containsPattern("(?m)^ok +peer b +read 16 KiB")
                .containsPattern("(?m)^ok +store ");
        assertThat(Api.JSON.readValue(remote.output(), Finding[].class))
                .anyMatch(finding ->
                        finding.check().equals("peer a") && finding.verdict().equals("ok"));
        eventually().until(() -> Meters.of(lab.cluster(), a).sum("belay_dataplane_reads_total") > reads);
    }

    @Test
    void withoutAnAgentTheDoctorSaysWhyNoneWouldStart(@TempDir Path home) {
        Child doctor = doctor(
                home,
                "--fabric",
                "verbs",
                "--device",
                "no-such-device",
                "--coordinator",
                lab.cluster().coordinator().url());

        assertThat(doctor.awaitExit()).isEqualTo(1);
        assertThat(doctor.output())
                .containsPattern("(?m)^PROBLEM +fabric .*no-such-device.*--fabric sockets")
                .containsPattern("(?m)^PROBLEM +store .*\n +Cure: .*--store");
    }
}
