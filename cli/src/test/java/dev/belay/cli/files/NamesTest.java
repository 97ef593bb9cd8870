package dev.belay.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;

class NamesTest {
    @Test
    void validUtf8IsItsOwnName() {
        String name = "100% [é] \"日本\" 😀\n%41\\x";
        assertThat(Names.text(name.getBytes(UTF_8))).isEqualTo(name);
        assertThat(Names.bytes(name)).isEqualTo(name.getBytes(UTF_8));
    }

    @Test
    void anyBytesComeBackThroughTextAndThroughAPath() {
        // Parts of valid characters, of surrogates and of the escapes themselves.
        int[] alphabet = {'a', '%', ' ', '\n', 0xc3, 0xa9, 0xee, 0xbe, 0xbf, 0x80, 0xed, 0xa0, 0xf0, 0x9f, 0xff};
        var random = new Random(1);
        for (int round = 0; round < 20_000; round++) {
            byte[] bytes = new byte[1 + random.nextInt(8)];
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = (byte) alphabet[random.nextInt(alphabet.length)];
            }
            String text = Names.text(bytes);
            assertThat(Names.bytes(new String(text.getBytes(UTF_8), UTF_8))).isEqualTo(bytes);
            assertThat(Names.text(Names.resolve(Path.of("/nowhere"), text))).isEqualTo("/nowhere/" + text);
        }
    }

    @Test
    void aMessageKeepsANameOnOneLine() {
        assertThat(Names.show(Names.text(new byte[] {'a', '\n', (byte) 0xff}))).isEqualTo("'a\\x0a\\xff'");
    }
}
