package dev.belay.service.checkpoint;

import java.util.HexFormat;

/**
 * One image of one rank, from its first byte on. A rank may write to the store before anyone knows which epoch the image
 * will belong to, so such files are named by this.
 *
 * @param number rises from image to image
 */
public record Round(long incarnation, int rank, long number) implements Origin {
    public boolean hasRankOf(Round other) {
        return incarnation == other.incarnation && rank == other.rank;
    }

    @Override
    public String toString() {
        return HexFormat.of().toHexDigits(incarnation) + "_r" + rank + "-" + number;
    }
}
