package dev.belay.dataplane.vc;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.dataplane.testing.Fuzzer;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** Saved messages are either refused by name, or are exactly what would have been stored. */
public class SavedMessagesFuzzTest {
    @Test
    void fuzz() throws Exception {
        List<MemorySegment> records = List.of(MemorySegment.ofArray(new byte[] {1, 0, 0, 0, 9, 0, 0, 0, 0}));
        MemorySegment example = SavedMessages.join(new TreeMap<>(Map.of(0, records, 5, records)));
        Fuzzer.run(getClass(), 50_000, example.toArray(JAVA_BYTE));
    }

    public static void fuzzerTestOneInput(byte[] input) {
        MemorySegment saved = MemorySegment.ofArray(input);
        Map<Integer, SavedMessages.Range> ranges;
        try {
            ranges = SavedMessages.index(saved, 8);
        } catch (IllegalArgumentException refusal) {
            assertThat(refusal.getMessage()).startsWith("The saved messages ");
            return;
        }
        SortedMap<Integer, List<MemorySegment>> runs = new TreeMap<>();
        ranges.forEach((source, range) -> runs.put(source, List.of(saved.asSlice(range.at(), range.bytes()))));
        if (!runs.isEmpty()) {
            assertThat(SavedMessages.join(runs).mismatch(saved)).isEqualTo(-1);
        }
    }
}
