package dev.belay.cli.bench;

import dev.belay.cli.text.Table;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** The samples of one table, by label: Belay's, and those of the floors and peers that they are divided by. */
record Figures(String title, String unit, Map<String, List<Double>> belay, Map<String, List<Double>> beside) {
    Figures(String title, String unit) {
        this(title, unit, new LinkedHashMap<>(), new LinkedHashMap<>());
    }

    void add(String label, double sample) {
        belay.computeIfAbsent(label, _ -> new ArrayList<>()).add(sample);
    }

    void addBeside(String label, double sample) {
        beside.computeIfAbsent(label, _ -> new ArrayList<>()).add(sample);
    }

    Table table() {
        var headings = new ArrayList<>(List.of(title.toUpperCase(Locale.ROOT), "MEDIAN", "RANGE"));
        beside.keySet().forEach(label -> headings.add("x " + label));
        var table = new Table(headings.toArray(String[]::new));
        belay.forEach((label, samples) -> {
            List<String> cells = cells(label, samples);
            beside.values().forEach(other -> cells.add(number("%.3f", median(samples) / median(other))));
            table.add(cells.toArray());
        });
        beside.forEach((label, samples) -> table.add(cells(label, samples).toArray()));
        return table;
    }

    private List<String> cells(String label, List<Double> samples) {
        String range = number("%.1f", Collections.min(samples)) + " to " + number("%.1f", Collections.max(samples));
        return new ArrayList<>(
                List.of(label, number("%.1f ", median(samples)) + unit, samples.size() == 1 ? "-" : range));
    }

    private static double median(List<Double> samples) {
        List<Double> sorted = samples.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }

    private static String number(String format, double value) {
        return String.format(Locale.ROOT, format, value);
    }
}
