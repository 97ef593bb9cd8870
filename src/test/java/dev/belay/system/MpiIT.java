package dev.belay.system;

import static dev.belay.cli.api.Level.COMMITTED;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Mpi;
import dev.belay.system.lab.SystemTest;
import dev.belay.system.lab.TestJob;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The C and Fortran examples under {@code mpiexec}, built by CMake. */
class MpiIT extends SystemTest {
    @ParameterizedTest
    @CsvSource({"nbody, resumed at step", "wave, from step"})
    void checkpointedKilledAndResumed(String example, String resuming) {
        Child first = mpiexec(job, example, Long.MAX_VALUE);

        job.awaitState("running");
        job.checkpoint(COMMITTED);
        Epoch epoch = job.checkpoint(COMMITTED);
        long steps = epoch.step() + 200;

        ProcessHandle.of(job.status().seats().getLast().pid())
                .filter(rank -> first.handle().descendants().anyMatch(rank::equals))
                .orElseThrow()
                .destroyForcibly();
        assertThat(first.awaitExit()).isNotZero();

        Child resumed = mpiexec(job, example, steps);
        assertThat(resumed.awaitLine(resuming + " ")).isEqualTo(epoch.step().toString());
        String energy = resumed.awaitLine("kinetic energy ");
        resumed.awaitSuccess();
        job.awaitState("finished");

        try (TestJob undisturbed = lab.job("undisturbed")) {
            assertThat(mpiexec(undisturbed, example, steps).awaitLine("kinetic energy "))
                    .isEqualTo(energy);
        }
        assertThat(Double.parseDouble(energy)).isPositive().isFinite();
    }

    @Test
    void theFortranModuleRefusesWhatIsNotContiguous() {
        job.launchProgram(List.of(a), Lab.program("arrays")).getFirst().awaitSuccess();
        Child again = job.launchProgram(List.of(b), Lab.program("arrays")).getFirst();
        again.awaitSuccess();
        assertThat(again.output()
                        .lines()
                        .filter(line -> !line.startsWith("belay:"))
                        .map(line -> line.replaceFirst(": region.* is not contiguous.*", "")
                                .strip()))
                .containsExactly("strided", "row", "backwards", "restored 9 46400 0 6000 2 42 4 second");
    }

    private Child mpiexec(TestJob owner, String example, long steps) {
        return Mpi.MPICH.launch(owner, Path.of("."), List.of(a, b), Lab.program("examples/" + example), steps);
    }
}
