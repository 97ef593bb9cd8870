package dev.belay.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ResumeTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "printf %s {}",
                "printf %s '{}'",
                "printf %s \"{}\"",
                "true && printf %s {} 2>&1",
                "X=1 printf %s {}"
            })
    void theFilesNameStaysText(String command) throws IOException {
        String name = "a b'\"$(echo no);*";
        Process shell = new ProcessBuilder("sh", "-c", Resume.script(command), "sh", name).start();
        assertThat(shell.getInputStream()).hasContent(name);
    }

    @Test
    void aLoneProgramTakesTheShellsPlace() {
        assertThat(Resume.script("lmp -var restart {} >log 2>&1")).startsWith("exec lmp");
    }
}
