package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Job;
import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.Lab;
import dev.belay.system.lab.Mpi;
import dev.belay.system.lab.SystemTest;
import dev.belay.system.lab.TestJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Programs for VeloC and SCR, which check each call's result themselves. Each phase is a launch. */
class DropInIT extends SystemTest {
    @TempDir
    Path folder;

    @AfterEach
    void deleteTheJobsOfEachName() {
        api.jobs().stream()
                .map(Job::name)
                .filter(name -> name.startsWith(job.name() + "."))
                .forEach(name -> new TestJob(lab.cluster(), name).close());
    }

    @ParameterizedTest
    @EnumSource
    void veloc(Mpi mpi) throws IOException {
        Files.writeString(
                folder.resolve("veloc.cfg"),
                "\uFEFF; as Notepad saves it\r\nscratch = " + folder
                        + "/né ici \r\n\r\nmode=async # or sync\r\n\tMax_Versions\t: 2\r\naxl_type = pthread");
        Path program = mpi.program("veloc_calls");

        Child first = saveAndKill(mpi, program);
        assertThat(first.output()).containsOnlyOnce("have no effect on Belay: axl_type\n");
        for (String phase : List.of("recover", "invalidate", "fall-back", "single")) {
            mpi.launch(job, folder, List.of(b, b), program, phase).awaitSuccess();
        }

        assertThat(folder.resolve("né ici")).isEmptyDirectory();
        assertThat(api.epochs(job.name() + ".heat").getFirst().cause())
                .contains("rank 1", "reported its part as invalid");
    }

    @ParameterizedTest
    @CsvSource({"MPICH, 0", "MPICH, 1", "OPENMPI, 0"})
    void scr(Mpi mpi, String bypass) throws IOException {
        Files.writeString(
                folder.resolve(".scrconf"),
                "\uFEFFSCR_PREFIX_SIZE = 9\r\n# a comment\r\nSCR_SET_SIZE=4\r\nSCR_CACHE_BASE=$CACHE/a b\r\n");
        job.with("SCR_CACHE_BYPASS", bypass).with("CACHE", folder.toString());
        Path program = mpi.program("scr_calls");

        assertThat(saveAndKill(mpi, program).output())
                .contains("have no effect on Belay: SCR_JOB_NAME, SCR_SET_SIZE\n");
        assertThat(job.status().keep()).isEqualTo(9);
        if (bypass.equals("1")) {
            Files.writeString(folder.resolve("four/rank 1.txt"), "99\n");
        }
        for (String phase : List.of("recover", "manage")) {
            mpi.launch(job, folder, List.of(b, b), program, phase).awaitSuccess();
        }
    }

    @Test
    void anScrProgramAnswersRestAndStops() {
        Child run = Mpi.MPICH.launch(job, folder, List.of(a, b), Mpi.MPICH.program("scr_calls"), "loop");
        job.awaitState("running");
        job.checkpoint(Level.DURABLE);
        lab.belay("checkpoint", job.name(), "--stop").awaitSuccess();
        run.awaitSuccess();
        assertThat(folder.resolve("asked/rank 1.txt")).hasContent("3");
    }

    @Test
    void scrFromFortran() {
        Mpi.MPICH.launch(job, folder, List.of(a), Lab.program("scr_names")).awaitSuccess();
        Child again = Mpi.MPICH.launch(job, folder, List.of(b), Lab.program("scr_names"));
        again.awaitSuccess();
        assertThat(again.output()).contains("resumed counted 1\n");
    }

    private Child saveAndKill(Mpi mpi, Path program) {
        Child first = mpi.launch(job, folder, List.of(a, b), program, "save");
        first.awaitLine("hanging");
        first.kill();
        eventually()
                .until(() ->
                        api.jobs().stream().noneMatch(other -> other.name().startsWith(job.name()) && other.live()));
        return first;
    }
}
