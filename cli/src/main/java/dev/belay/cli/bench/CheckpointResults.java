package dev.belay.cli.bench;

import dev.belay.cli.text.Units;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** All that one run measured, by row. */
record CheckpointResults(
        int ranks, long bytesPerRank, String storeFileSystem, List<String> peers, Map<String, List<Figures>> rows) {

    String report() {
        var parts = new ArrayList<String>();
        parts.add("%d ranks of %s on one node, checksums and fsync on, store on %s.%s"
                .formatted(
                        ranks,
                        Units.size(bytesPerRank),
                        storeFileSystem,
                        peers.isEmpty() ? " No --peer was given, so VeloC and SCR are left out." : ""));
        rows.values().stream()
                .flatMap(List::stream)
                .forEach(figures -> parts.add(figures.table().toString()));
        return String.join("\n\n", parts);
    }
}
