package dev.belay.service.agent.rank;

import java.util.List;

/** One line of a copy plan: bytes between a place in a protected region and a place in an arena. */
public record Move(int region, long regionOffset, long arenaOffset, long bytes) {
    /** In place of an arena's offset: the region's bytes become zeros. */
    public static final long ZEROS = -1;

    /** Joins this to the last move if it goes on from there, so that a large region is one copy. */
    public void appendTo(List<Move> moves) {
        Move last = moves.isEmpty() ? null : moves.getLast();
        if (last != null
                && last.region == region
                && last.regionOffset + last.bytes == regionOffset
                && arenaOffset == (last.arenaOffset == ZEROS ? ZEROS : last.arenaOffset + last.bytes)) {
            moves.set(moves.size() - 1, new Move(region, last.regionOffset, last.arenaOffset, last.bytes + bytes));
        } else {
            moves.add(this);
        }
    }
}
