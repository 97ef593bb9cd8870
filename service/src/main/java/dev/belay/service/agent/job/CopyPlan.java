package dev.belay.service.agent.job;

import dev.belay.dataplane.pool.Slot;
import dev.belay.service.agent.rank.Move;
import dev.belay.service.checkpoint.SavedObject;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Which bytes of which protected region belong where in which chunk, for a copy in either direction. */
final class CopyPlan {
    private record Part(int region, SavedObject.Piece piece) {}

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

    /** The moves for these chunks in these slots. Neighbours are joined, so a large region is one copy. */
    List<Move> moves(List<Integer> chunks, List<Slot> slots) {
        List<Move> moves = new ArrayList<>();
        for (int i = 0; i < chunks.size(); i++) {
            for (Part part : byChunk.getOrDefault(chunks.get(i), List.of())) {
                long at = slots.get(i).offset() + part.piece.chunkOffset();
                Move move = new Move(part.region, part.piece.objectOffset(), at, part.piece.length());
                if (!moves.isEmpty() && continues(moves.getLast(), move)) {
                    Move last = moves.removeLast();
                    move = new Move(
                            last.region(), last.regionOffset(), last.arenaOffset(), last.bytes() + move.bytes());
                }
                moves.add(move);
            }
        }
        return moves;
    }

    private static boolean continues(Move last, Move next) {
        return last.region() == next.region()
                && last.regionOffset() + last.bytes() == next.regionOffset()
                && last.arenaOffset() + last.bytes() == next.arenaOffset();
    }
}
