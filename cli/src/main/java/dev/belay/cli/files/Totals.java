package dev.belay.cli.files;

import dev.belay.cli.text.Units;
import dev.belay.client.Kind;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** How much was saved or written, as in "2 files, 1 folder, 1.5 MiB". */
public final class Totals {
    private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);
    private long bytes;

    void add(Kind kind, long size) {
        counts.merge(kind, 1L, Long::sum);
        bytes += kind == Kind.FOLDER || kind == Kind.LINK ? 0 : size;
    }

    @Override
    public String toString() {
        return counts.entrySet().stream()
                        .map(count -> count.getValue() + " "
                                + count.getKey().name().toLowerCase(Locale.ROOT)
                                + (count.getValue() == 1 ? ", " : "s, "))
                        .collect(Collectors.joining())
                + Units.size(bytes);
    }
}
