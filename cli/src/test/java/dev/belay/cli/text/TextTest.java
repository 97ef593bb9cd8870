package dev.belay.cli.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextTest {
    @ParameterizedTest
    @CsvSource({"0, 0 B", "1023, 1023 B", "1k, 1.0 KiB", "512MiB, 512.0 MiB", "1536 MB, 1.5 GiB", "8191P, 8191.0 PiB"})
    void sizesAreBinary(String given, String shown) {
        assertThat(Units.size(Units.parseSize(given))).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "1.5G", "lots", "8192P"})
    void aBadSizeIsQuoted(String given) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Units.parseSize(given))
                .withMessageContaining("'" + given + "'");
    }

    @ParameterizedTest
    @CsvSource({"999ms, 999 ms", "1500ms, 1.5 s", "90s, 1 min 30 s", "61m, 1 h 1 min", "50h, 2 d 2 h"})
    void timesShowTheirLargestUnits(String given, String shown) {
        assertThat(Units.time(Units.parseTime(given))).isEqualTo(shown);
    }

    @Test
    void columnsLineUp() {
        var table = new Table("JOB", "STEP", "NOTE");
        table.add("a-long-name", null, "");
        table.add("b", 123456, "late");
        assertThat(table).hasToString("""
                JOB          STEP    NOTE
                a-long-name  -
                b            123456  late""");
    }
}
