package dev.belay.system;

import static dev.belay.cli.api.Level.DURABLE;
import static dev.belay.system.lab.Lab.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.Child;
import dev.belay.system.lab.SystemTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code belay put}, {@code get} and {@code export}, from a shell with no locale. */
class FilesIT extends SystemTest {
    /** Modes must bind {@code belay} even where the tests run as root. {@code same} compares all that is kept. */
    private static final String PRELUDE = """
            set -euo pipefail
            cd "$SCRATCH"
            unset LANG LC_ALL LC_CTYPE
            as_user=()
            ((EUID > 0)) || as_user=(setpriv --bounding-set=-dac_override,-dac_read_search)
            belay() { "${as_user[@]}" "$DIST/bin/belay" "$@"; }
            describe() { (cd "$1" && find . -mindepth 1 -printf '%p %y %m %T@ %l\\n' | sort); }
            same() { diff -r --no-dereference "$1" "$2" && diff -a <(describe "$1") <(describe "$2"); }
            """;

    @TempDir
    Path scratch;

    @Test
    void aTreeComesBackAsItWasByGetAndByExport() {
        String output = shell(0, """
                home=$'caf\\xc3\\xa9 \\xff'
                mkdir -p "$home"/in/tree/{empty,locked/deeper} && cd "$home/in"
                for name in 'a b' '[x]*' $'"\\'' $'\\xc3\\xa9' $'new\\nline' $'\\xe9\\xff' $'\\xee\\xbe\\x80' %41 -n; do
                  echo "$name" >"tree/$name"
                done
                touch tree/nothing $'top \\xc3\\xa9\\xfe'
                head -c 3145729 /dev/urandom >tree/locked/deeper/big
                ln -s locked//deeper/ tree/link && ln -s $'/no/\\xff' tree/dangling && ln -s tree alias
                touch -h -d '2001-02-03 04:05:06.123456789' tree/{link,empty,nothing}
                touch -d '1969-01-01 00:00:00.25' tree/%41
                chmod 400 tree/locked/deeper/big && chmod 555 tree/locked{/deeper,} && chmod 1770 tree/empty

                belay put "$JOB" tree/ top* alias
                belay get "$JOB" --to ../out/$'\\xfe'
                same . ../out/$'\\xfe'
                belay export "$JOB" --store "$STORE" --to ../exported
                same . ../exported

                echo changed >'tree/a b' && echo changed >../exported/tree/nothing && touch ../exported/mine
                belay put "$JOB" .
                belay get "$JOB" --to ../exported
                rm ../exported/mine
                same . ../exported
                chmod -R u+w "$SCRATCH" && rm -r "$SCRATCH/$home"
                """);

        assertThat(output)
                .contains("Epoch 1 of " + job.name() + " is durable", "12 files, 4 folders, 3 links, 3.0 MiB");
        assertThat(output).contains("Wrote epoch 2 of " + job.name());
    }

    @Test
    void aPipeGoesInAndComesOut() {
        String output = shell(0, """
                seq 500000 | belay put "$JOB" - --name numbers
                echo later | belay put "$JOB" -
                belay get "$JOB" --epoch 1 --to - | cmp - <(seq 500000)
                belay get "$JOB" --epoch 3 --to out || echo "exit $?"
                """);

        assertThat(output).contains("1 stream", "exit 5");
        assertThat(scratch).isEmptyDirectory();
    }

    @Test
    void theRegionsOfARunningJobBecomeFiles() {
        job.run(a, b);
        job.checkpoint(DURABLE);

        String output = shell(0, """
                belay get "$JOB" --to all
                belay get "$JOB" --rank 1 --to - | cmp - all/rank-1/state
                belay export "$JOB" --store "$STORE" --rank 1 --to one
                diff -r one all/rank-1
                belay export "$JOB" --store "$STORE" --rank 2 --to none || echo "exit $?"
                """);

        assertThat(output).contains("2 regions", "exit 5");
        assertThat(scratch.resolve("all/rank-0/state")).hasSize(100_000);
        assertThat(scratch.resolve("none")).doesNotExist();
        assertThat(job.status().running()).isTrue();
    }

    @Test
    void whatCannotBeSavedWholeIsNotSavedAtAll() {
        job.set("keep", 3);
        shell(0, "mkdir -p a b odd; touch {a,b}/x secret; seq 100000 >z; chmod 0 secret; mkfifo odd/pipe");

        assertThat(shell(2, "belay put a/../b a")).contains("1 to 128 letters");
        assertThat(shell(1, "belay put $JOB a missing")).contains("missing': No such file");
        assertThat(shell(1, "belay put $JOB a/x b/x")).contains("'a/x' and 'b/x' would both be saved as 'x'");
        assertThat(shell(1, "belay put $JOB odd")).contains("odd/pipe': It is a pipe");
        assertThat(shell(1, "belay put $JOB a secret")).contains("secret': Permission denied");
        // More than a pipe holds, so z changes after it was found, and before it is read.
        assertThat(shell(1, "{ seq 100000; echo more >>z; } | belay put $JOB - z"))
                .contains("z': It changed");
        // Its size is given as 0, so it has grown by the time that it is read.
        assertThat(shell(1, "belay put $JOB /proc/version")).contains("version': It changed");
        assertThat(api.epochs(job.name())).isEmpty();
    }

    /** The full test is {@code -Dfiles=100000}. */
    @Test
    void manySmallFilesMakeFewInTheStore() throws IOException {
        int files = Integer.getInteger("files", 10_000);
        var random = new Random(1);
        byte[] content = new byte[1024];
        for (int i = 0; i < files; i++) {
            random.nextBytes(content);
            Path folder = scratch.resolve("in/" + i / 1000);
            Files.write((i % 1000 == 0 ? Files.createDirectories(folder) : folder).resolve("file-" + i), content);
        }

        assertThat(shell(0, "belay put $JOB in; belay get $JOB --to out; same in out/in"))
                .contains(files + " files");
        try (var stored = Files.walk(job.storeDirectory())) {
            assertThat(stored.filter(Files::isRegularFile)).hasSizeBetween(1, 8);
        }
    }

    /** A stand-in for the store's reader sends one file and half of the next, and then ends as it is told. */
    @ParameterizedTest
    @CsvSource({"INT, 130", "TERM, 143", "short, 1"})
    void anEndInMidFileLeavesWhatWasThere(String end, int exitCode) throws IOException {
        Files.writeString(Files.createDirectories(scratch.resolve("bin")).resolve("belay"), """
                #!/bin/sh
                echo '{"epoch": 1, "step": 0, "ranks": 1}'
                echo '{"rank": 0, "name": "old", "kind": 4, "bytes": 3, "mode": 420, "modified": 0}'
                printf new
                echo '{"rank": 0, "name": "half", "kind": 4, "bytes": 4000000, "mode": 420, "modified": 0}'
                head -c 2000000 /dev/zero
                touch sent
                exec cat end
                """);
        Child export = start("""
                chmod +x bin/belay && mkfifo end && mkdir out && printf old >out/old
                exec env --default-signal "$DIST/lib/runtime/bin/java" -Dbelay.dist=. -jar "$DIST/lib/java/cli.jar" \\
                  export job --to out
                """);
        eventually().until(() -> Files.exists(scratch.resolve("sent")));

        shell(
                0,
                end.equals("short")
                        ? ": >end"
                        : "kill -" + end + " " + export.handle().pid());

        assertThat(export.awaitExit()).as(export.output()).isEqualTo(exitCode);
        assertThat(scratch.resolve("out").toFile().list()).containsExactly("old");
        assertThat(scratch.resolve("out/old")).hasContent("old");
    }

    private String shell(int exitCode, String script) {
        Child shell = start(script);
        int actual = shell.awaitExit();
        assertThat(actual).as(shell.output()).isEqualTo(exitCode);
        return shell.output();
    }

    private Child start(String script) {
        var environment = Map.of(
                "BELAY_HOME", a.home().toString(),
                "BELAY_TOKEN", lab.cluster().token(),
                "DIST", lab.cluster().distribution().root().toString(),
                "STORE", lab.cluster().store().toString(),
                "SCRATCH", scratch.toString(),
                "JOB", job.name());
        return job.start("shell", environment, "bash", "-c", PRELUDE + script);
    }
}
