package dev.belay.system.lab;

import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One Prometheus scrape of some servers, added up by series. */
public record Meters(Map<String, Double> values) {
    public static Meters of(LocalCluster cluster, Server... servers) {
        return new Meters(Stream.of(servers)
                .map(server -> Lab.http(server, cluster.token(), "GET", "/actuator/prometheus", null))
                .flatMap(scrape -> scrape.body().lines())
                .filter(line -> line.startsWith("belay_"))
                .collect(toMap(
                        line -> line.substring(0, line.lastIndexOf(' ')),
                        line -> Double.valueOf(line.substring(line.lastIndexOf(' '))),
                        Double::sum)));
    }

    /** By how much each series has grown. */
    public Meters since(Meters earlier) {
        var change = new HashMap<>(values);
        change.replaceAll((series, value) -> value - earlier.values.getOrDefault(series, 0.0));
        return new Meters(change);
    }

    /** The sum of a meter's series that have all these labels, each given as {@code tier=store}. There must be one. */
    public double sum(String name, String... labels) {
        List<String> matching = values.keySet().stream()
                .filter(series -> series.equals(name) || series.startsWith(name + "{"))
                .filter(series -> Stream.of(labels).allMatch(label -> series.contains(label.replace("=", "=\"") + '"')))
                .toList();
        assertThat(matching)
                .as("%s%s among %s", name, List.of(labels), values.keySet())
                .isNotEmpty();
        return matching.stream().mapToDouble(values::get).sum();
    }
}
