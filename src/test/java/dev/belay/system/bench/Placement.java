package dev.belay.system.bench;

import dev.belay.cli.local.Child;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Where the threads of a pair's two nodes run. Either may suit a contender better, so each is given both. */
enum Placement {
    /** As on two machines. */
    APART("a core for each node"),
    FREE("unpinned");

    final String words;

    Placement(String words) {
        this.words = words;
    }

    void apply(Bench bench, Pair pair) {
        bench.shell(pin(pair.ends()) + pin(pair.agents()));
    }

    /** It fails for a thread that ends meanwhile, and is then tried again. */
    private String pin(List<Child> byNode) {
        return IntStream.range(0, byNode.size())
                .mapToObj(node -> "taskset -apc %s %d || taskset -apc %1$s %2$d\n"
                        .formatted(
                                this == APART ? node : "0,1",
                                byNode.get(node).handle().pid()))
                .collect(Collectors.joining());
    }
}
