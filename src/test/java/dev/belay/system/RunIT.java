package dev.belay.system;

import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.api.Epoch;
import dev.belay.cli.api.Level;
import dev.belay.cli.local.Child;
import dev.belay.system.lab.SystemTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code belay run}, with shell scripts for programs that write their own restart files. */
class RunIT extends SystemTest {
    /** Runs each line that it is given, and says so. */
    private static final String OBEY = "echo ready; while read -r line; do eval \"$line\"; echo done; done";

    @TempDir
    Path first;

    @TempDir
    Path second;

    @Test
    void onlyWholeRoundsAreSavedAndAnotherNodeResumesInAnEmptyFolder() {
        Object[] line = {
            "--set", "r/é 1,r/b", "--with", "*.log", "--resume", "cat {} r/b out.log", "--", "sh", "-c", OBEY
        };
        Child run = job.belayRun(first, a, line);
        obey(run, "echo output >out.log; echo a1 >'r/é 1'; echo b1 >tmp; mv tmp r/b");
        eventually().until(() -> job.durable().size() == 1);
        obey(run, "echo a2 >'r/é 1'; echo a3 >'r/é 1'; exec 5>r/b; echo half >&5");
        run.kill();

        Child resumed = job.belayRun(second, b, line);
        resumed.awaitSuccess();
        assertThat(resumed.output()).endsWith("a1\nb1\noutput\n");
        assertThat(job.durable()).hasSize(1);
    }

    @Test
    void aLocalFileThatDiffersIsMovedAsideAndTheExitCodeIsPassedOn() throws IOException {
        assertThat(job.belayRun(first, a, "--set", "a,b", "--", "sh", "-c", "echo 1 >a; echo 1 >b; exit 42")
                        .awaitExit())
                .isEqualTo(42);
        Files.writeString(first.resolve("a"), "mine");

        job.belayRun(first, a, "--set", "a,b", "--", "true").awaitSuccess();

        assertThat(first.toFile().list()).containsOnly("a", "b", "a.before-restore-1");
        assertThat(first.resolve("a")).hasContent("1");
        assertThat(first.resolve("a.before-restore-1")).hasContent("mine");
    }

    @Test
    void sigtermIsPassedOnAndTheSetThatItBringsIsSaved() {
        Child run = job.belayRun(
                first,
                a,
                "--set",
                "state",
                "--",
                "sh",
                "-c",
                "trap 'echo last >state; exit 1' TERM; trap 'echo got USR2' USR2; echo ready; while :; do sleep 0.05; done");
        run.awaitLine("ready");
        job.awaitState("running");
        lab.signal(run, "USR2");
        run.awaitLine("got USR2");
        lab.signal(run, "TERM");
        assertThat(run.awaitExit()).isOne();
        assertThat(job.durable()).hasSize(1);
    }

    @Test
    void aRequestSendsTheSignalAndTheProgramRollsBackMigratesAndStops() {
        String program =
                "n=$(cat state 2>/dev/null || echo 0); trap 'n=$((n+1)); echo $n >state' USR1; echo from $n; while :; do sleep 0.05; done";
        Child run = job.belayRun(first, a, "--set", "state", "--signal", "USR1", "--", "sh", "-c", program);
        run.awaitLine("from 0");
        Epoch older = job.checkpoint(Level.DURABLE);
        job.checkpoint(Level.DURABLE);

        api.restart(job.name(), older.epoch());
        run.awaitLine("from 1");

        Child spare =
                job.belayRun(second, b, "--spare", "--set", "state", "--signal", "USR1", "--", "sh", "-c", program);
        eventually().until(() -> job.status().spares() == 1);
        assertThat(job.migrate(a).cause()).isNull();
        assertThat(run.awaitExit()).isEqualTo(75);
        spare.awaitLine("from 2");

        api.checkpoint(job.name(), Level.DURABLE, null);
        assertThat(spare.awaitExit()).isEqualTo(75);
    }

    @Test
    void withoutCriuTheProgramRunsOnAndTheEpochSaysWhy() throws IOException {
        Files.createSymbolicLink(first.resolve("criu"), Path.of("/bin/false"));
        Child run = job.with("PATH", first + ":" + System.getenv("PATH"))
                .belayRun(first, a, "--criu", "--", "sh", "-c", OBEY);
        run.awaitLine("ready");
        assertThat(job.settle(api.checkpoint(job.name()), Level.COMMITTED).cause())
                .contains("CRIU does not run");
        obey(run, "true");
    }

    @Test
    void aSetOutsideTheFolderIsRefused() {
        Child run = job.belayRun(first, a, "--set", "../state", "--", "true");
        assertThat(run.awaitExit()).isEqualTo(2);
        assertThat(run.output()).contains("'../state' is not inside the working folder");
    }

    private static void obey(Child run, String line) {
        run.tell(line);
        run.awaitLine("done");
    }
}
