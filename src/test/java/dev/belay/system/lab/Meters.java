package dev.belay.system.lab;

import static org.assertj.core.api.Assertions.assertThat;

import dev.belay.cli.local.LocalCluster;
import dev.belay.cli.local.Server;
import java.util.List;
import java.util.stream.Stream;

/** One Prometheus scrape of some servers. */
public record Meters(List<String> samples) {
    public static Meters of(LocalCluster cluster, Server... servers) {
        return new Meters(Stream.of(servers)
                .map(server -> Lab.http(server, cluster.token(), "GET", "/actuator/prometheus", null))
                .flatMap(scrape -> scrape.body().lines())
                .filter(line -> line.startsWith("belay_"))
                .toList());
    }

    /** The sum of a meter's samples that have all these labels, each given as {@code tier=store}. There must be one. */
    public double sum(String name, String... labels) {
        List<String> matching = samples.stream()
                .filter(line -> line.startsWith(name + " ") || line.startsWith(name + "{"))
                .filter(line -> Stream.of(labels).allMatch(label -> line.contains(label.replace("=", "=\"") + '"')))
                .toList();
        assertThat(matching).as("%s%s among %s", name, List.of(labels), samples).isNotEmpty();
        return matching.stream()
                .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
                .sum();
    }
}
