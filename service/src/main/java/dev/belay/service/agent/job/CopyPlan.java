package dev.belay.service.agent.job;

import dev.belay.service.checkpoint.SavedObject;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Which bytes of which protected region belong where in which chunk, for a copy in either direction. */
final class CopyPlan {
    record Part(int region, SavedObject.Piece piece) {}

    private final NavigableMap<Integer, List<Part>> byChunk = new TreeMap<>();

    /** The objects are given in the order of the rank's regions. */
    CopyPlan(List<SavedObject> objects) {
        for (int i = 0; i < objects.size(); i++) {
            int region = i;
            objects.get(i)
                    .forEachPiece(piece -> byChunk.computeIfAbsent(piece.chunk(), _ -> new ArrayList<>(1))
                            .add(new Part(region, piece)));
        }
    }

    /** The chunks that have any such bytes, in order. */
    List<Integer> chunks() {
        return List.copyOf(byChunk.keySet());
    }

    List<Part> parts(int chunk) {
        return byChunk.getOrDefault(chunk, List.of());
    }
}
