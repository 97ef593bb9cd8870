package dev.belay.dataplane.vc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SavedMessagesTest {
    /** Checkpoints hold this for good: rank 2 sent "hi" and an empty message. */
    private static final byte[] VERSION_1 =
            HexFormat.of().parseHex("424c594d01000000" + "020000000a00000000000000" + "020000006869" + "00000000");

    @Test
    void theStoredFormDoesNotChange() {
        MemorySegment stored = MemorySegment.ofArray(VERSION_1);
        List<MemorySegment> runs = List.of(stored.asSlice(20, 6), stored.asSlice(26));
        assertThat(SavedMessages.join(new TreeMap<>(Map.of(2, runs))).toArray(JAVA_BYTE))
                .isEqualTo(VERSION_1);
        assertThat(SavedMessages.index(stored, 3)).isEqualTo(Map.of(2, new SavedMessages.Range(20, 10)));
    }

    @Test
    void damageIsRefusedByName() {
        for (int length = 9; length < VERSION_1.length; length++) {
            assertRefused(Arrays.copyOf(VERSION_1, length), 3, "cut short");
        }
        assertRefused(VERSION_1, 2, "rank 2");
        assertRefused(changed(0, 0), 3, "no header");
        assertRefused(changed(4, 2), 3, "version 2");
        assertRefused(changed(20, 3), 3, "impossible length");
    }

    private static byte[] changed(int at, int value) {
        byte[] bytes = VERSION_1.clone();
        bytes[at] = (byte) value;
        return bytes;
    }

    private static void assertRefused(byte[] bytes, int ranks, String why) {
        assertThatThrownBy(() -> SavedMessages.index(MemorySegment.ofArray(bytes), ranks))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(why);
    }
}
