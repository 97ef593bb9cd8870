package dev.belay.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.belay.client.Entry;
import dev.belay.client.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TargetTest {
    @TempDir
    Path scratch;

    private Path to;
    private Path outside;
    private Target target;

    @BeforeEach
    void open() throws IOException {
        outside = Files.createDirectory(scratch.resolve("outside"));
        to = scratch.resolve("to");
        target = new Target(to, 1);
    }

    @AfterEach
    void nothingWasWrittenOutside() {
        target.close();
        assertThat(outside).isEmptyDirectory();
        assertThat(scratch.toFile().list()).containsExactlyInAnyOrder("outside", "to");
    }

    @Test
    void aNameThatIsNoPathInsideTheTargetStillComesOut() {
        var names =
                List.of(outside + "/x", "../outside/x", "a/../../x", "..", ".", "a//b", "a/", "n\0l", "x".repeat(300));
        names.forEach(name -> add(name, Kind.REGION, name));
        target.publish();

        assertThat(to.toFile().listFiles())
                .extracting(file -> Files.readString(file.toPath()))
                .containsExactlyInAnyOrderElementsOf(names);
    }

    @Test
    void objectsWhoseNamesClashAllComeOut() throws IOException {
        add("link", Kind.LINK, outside.toString());
        add("link/x", Kind.FILE, "1");
        add("link/sub", Kind.FOLDER, "");
        add("layer/0", Kind.REGION, "2");
        add("layer", Kind.REGION, "3");
        add("bias", Kind.REGION, "4");
        add("bias/0", Kind.REGION, "5");
        add("layer~3", Kind.STREAM, "6");
        target.publish();

        assertThat(tree())
                .containsExactlyInAnyOrder(
                        "link",
                        "link_x~1=1",
                        "link_sub~2",
                        "layer",
                        "layer/0=2",
                        "layer~3=3",
                        "bias=4",
                        "bias_0~4=5",
                        "layer~3~5=6");
    }

    @Test
    void aLinkInTheTargetIsReplacedByAFileButNeverFollowed() throws IOException {
        Files.createSymbolicLink(to.resolve("file"), outside.resolve("file"));
        Files.createSymbolicLink(to.resolve("folder"), outside);

        add("file", Kind.FILE, "new");
        assertThatThrownBy(() -> add("folder/x", Kind.FILE, "x")).hasMessageContainingAll("folder'", "a link");
        assertThatThrownBy(() -> add("folder", Kind.FOLDER, "")).hasMessageContaining("a link");
        target.publish();

        assertThat(tree()).containsExactlyInAnyOrder("file=new", "folder");
    }

    @Test
    void anErrorInMidFileLeavesTheTargetAsItWas() throws IOException {
        Path old = Files.createDirectory(to.resolve("old"));
        Files.writeString(old.resolve("a"), "before");
        Files.setAttribute(old, "unix:mode", 0555);

        add("old", Kind.FOLDER, "");
        add("old/a", Kind.FILE, "after");
        add("new/deep/b", Kind.FILE, "after");
        Content failing = (offset, _) -> {
            if (offset > 0) {
                throw new IOException("No space left on device");
            }
        };
        assertThatThrownBy(() -> target.add(0, new Entry("old/c", Kind.FILE, 3 << 20, 0644, Instant.EPOCH), failing))
                .hasMessage("Cannot write '" + old + "/c': No space left on device.");
        target.close();

        assertThat(tree()).containsExactlyInAnyOrder("old", "old/a=before");
        assertThat(Stat.of(old).mode()).isEqualTo(0555);
    }

    @Test
    void aFolderInTheTargetIsNotReplacedByAFile() throws IOException {
        Files.createDirectory(to.resolve("name"));
        assertThatThrownBy(() -> add("name", Kind.FILE, "")).hasMessageContaining("this is a folder");
    }

    @Test
    void onlyAFolderKeepsItsSetIdBits() throws IOException {
        target.add(0, new Entry("file", Kind.FILE, 0, 06755, Instant.EPOCH), (_, _) -> {});
        target.add(0, new Entry("folder", Kind.FOLDER, 0, 03775, Instant.EPOCH), (_, _) -> {});
        target.publish();

        assertThat(Stat.of(to.resolve("file")).mode()).isEqualTo(0755);
        assertThat(Stat.of(to.resolve("folder")).mode()).isEqualTo(03775);
    }

    @Test
    void aLinkThatCannotBeMadeIsAnError() {
        assertThatThrownBy(() -> add("empty", Kind.LINK, "")).hasMessageContaining("1 to 4095 bytes");
        assertThatThrownBy(() -> add("cut", Kind.LINK, "a\0b")).hasMessageContaining("NUL");
    }

    private void add(String name, Kind kind, String content) {
        byte[] bytes = content.getBytes(UTF_8);
        target.add(0, new Entry(name, kind, bytes.length, 0755, Instant.EPOCH), (_, into) -> into.put(0, bytes));
    }

    /** Each path in the target, and for a file its content. */
    private List<String> tree() throws IOException {
        try (var paths = Files.walk(to)) {
            var lines = new ArrayList<String>();
            for (Path path : paths.skip(1).toList()) {
                boolean file = Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS);
                lines.add(to.relativize(path) + (file ? "=" + Files.readString(path) : ""));
            }
            return lines;
        }
    }
}
