package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.SystemTest;
import dev.belay.system.lab.TestJob;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The MPI example under {@code mpiexec}, which alone tells the ranks who they are. */
class MpiIT extends SystemTest {
    /** mpiexec listens on every interface, so it gets a network of its own, with nothing but loopback. */
    private static final String MPIEXEC = """
            PATH=$PATH:/usr/sbin:/sbin
            ip link set lo up &&
            exec mpiexec.hydra -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1 \
                -n 1 -env BELAY_HOME "$1" "$3" "$4" : -n 1 -env BELAY_HOME "$2" "$3" "$4"
            """;

    @Test
    void checkpointedKilledAndResumed() {
        Child first = mpiexec(job, Long.MAX_VALUE);
        first.awaitLine("step ");
        job.awaitState("running");
        job.checkpoint(COMMITTED);
        Epoch epoch = job.checkpoint(COMMITTED);
        long steps = epoch.step() + 200;

        ProcessHandle.of(job.status().seats().getLast().pid())
                .filter(rank -> first.handle().descendants().anyMatch(rank::equals))
                .orElseThrow()
                .destroyForcibly();
        assertThat(first.awaitExit()).isNotZero();

        Child resumed = mpiexec(job, steps);
        assertThat(resumed.awaitLine("resumed at step ")).isEqualTo(epoch.step().toString());
        String energy = resumed.awaitLine("kinetic energy ");
        resumed.awaitSuccess();
        job.awaitState("finished");

        try (TestJob undisturbed = lab.job("undisturbed")) {
            assertThat(mpiexec(undisturbed, steps).awaitLine("kinetic energy ")).isEqualTo(energy);
        }
        assertThat(Double.parseDouble(energy)).isPositive().isFinite();
    }

    private Child mpiexec(TestJob owner, long steps) {
        var environment =
                Map.of("BELAY_JOB", owner.name(), "BELAY_TOKEN", lab.cluster().token());
        return owner.start(
                "mpiexec",
                environment,
                "unshare",
                "--net",
                "--map-root-user",
                "sh",
                "-c",
                MPIEXEC,
                "sh",
                a.home(),
                b.home(),
                Lab.program("nbody"),
                steps);
    }
}
